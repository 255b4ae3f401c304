"""The console in Chromium: `./run python benchmarks/measure_console.py [PART ...]`.

The part `memory` takes an hour, and runs only when it is named.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np
import psutil
from measure_graph import frame_share, on_tank
from playwright.sync_api import expect, sync_playwright
from system.launches import Launch, Watcher
from system.rehearsing import Person

from beluga_mab.common import codec, topics
from beluga_mab.common.share import SHARE
from beluga_mab.mission.lab import Lab

STOPS, WATCH_S = 200, 60

NOTE_KEYS = """addEventListener("keydown", (event) => {
  window.pressed = Date.now() - (performance.now() - event.timeStamp);
}, true)"""
NOTE_POSES = """window.drawn = [];
link.on("now", () => {
  const oldest = Math.min(...state.now.vehicles.map(({ pose }) => pose?.[0] ?? Infinity));
  requestAnimationFrame(() => drawn.push([Date.now() / 1000, oldest]));
})"""


def stopping(scratch, page):
    """From the browser's receipt of the key to a zero on the serial line."""
    print(f"| Space bar to zero, of {STOPS} | Median | 99th percentile | Slowest |")
    run, tank = on_tank(scratch, "stopping")
    page.goto(run.console_address())
    page.evaluate(NOTE_KEYS)
    rng = np.random.default_rng(0)
    for name, loops in (("as launched", 0), ("beside two endless loops", 2)):
        delays = []
        with ExitStack() as stack:
            for _ in range(loops):
                stack.callback(subprocess.Popen([sys.executable, "-c", "while True: pass"]).kill)
            while len(delays) < STOPS:
                run.until(lambda: tank.commands[-1][1].thrust)
                time.sleep(rng.uniform(0.05, 0.2))
                first = len(tank.commands) - 1
                page.keyboard.press("Space")
                page.click("[data-service=reset]")
                pressed = page.evaluate("pressed") / 1000
                times, commands = zip(*tank.commands[first:], strict=True)
                powered = [k for k, c in enumerate(commands) if c.thrust or c.vertical]
                if powered and times[powered[-1] + 1] > pressed:  # else they were off already
                    delays.append(1e3 * (times[powered[-1] + 1] - pressed))
                page.click("[data-service=resume]")
        figures = (f"{ms:.0f} ms" for ms in np.percentile(delays, [50, 99, 100]))
        print(f"| {name} | {' | '.join(figures)} |")
    tank.close()
    run.close()


def following(scratch, page):
    """A pose's age is counted from the simulator's tick, until the next pose is drawn."""
    print("| Four vehicles | Speed | Frames | Cores: graph, browser | Age: median, 99% |")
    with closing(Launch(scratch / "following", "vehicles:=4", "steps:=5000", "seed:=72")) as run:
        run.until(lambda: run.status and run.status.step)
        ticks, reports = run.watch(topics.CLOCK), run.watch(topics.DIAGNOSTICS)
        for name in ("no page", "page open"):
            if name == "page open":
                page.goto(run.console_address())
                page.wait_for_selector("#pictures canvas")
                page.evaluate(NOTE_POSES)
            run.spin(3)
            groups = run.processes(), _browser_processes()
            del ticks[:], reports[:]
            before = [*map(_processor_time, groups)]
            run.spin(WATCH_S)
            cores = np.subtract([*map(_processor_time, groups)], before) / WATCH_S
            walls, stamps = np.transpose([(at, codec.to_seconds(t.clock)) for at, t in ticks])
            walls += time.time() - time.monotonic()
            ages = ""
            if name == "page open":
                drawn, shown = np.transpose(page.evaluate("drawn"))
                age = drawn[1:] - np.interp(shown[:-1], stamps, walls, np.nan, np.nan)
                ages = ", ".join(f"{ms:.0f} ms" for ms in 1e3 * np.nanpercentile(age, [50, 99]))
            print(
                f"| {name} | {np.ptp(stamps) / np.ptp(walls):.2f}x | {frame_share(reports):.1%} "
                f"| {cores[0]:.2f}, {cores[1]:.2f} | {ages} |"
            )
    page.goto("about:blank")


def rehearsals(scratch, page):
    print("| Seed | Reversed | Disagreement before | After | The search |")
    for seed in (11, 12, 13):
        folder = scratch / f"rehearsal{seed}"
        with closing(Watcher(folder, None, "/sim")) as run:
            words = "setup", folder, "--rehearse", "speed:=max", "steps:=20", f"seed:={seed}"
            run.process = run.spawn([sys.executable, "-m", "beluga_mab", *words])
            page.goto(run.console_address())
            Person(page, folder, np.random.default_rng(seed)).rehearses()
        lab = Lab(folder)
        fit, search = (lab.notes["steps"][step] for step in ("fit", "search"))
        print(
            f"| {seed} | {', '.join(lab.config().link.reversed)} | {1e3 * fit['before_m']:.1f} mm "
            f"| {1e3 * fit['after_m']:.1f} mm | {search['text']} {search['warnings']} |"
        )


def memory(scratch, page):
    print("| Minute | Sample | Script heap | Elements | Browser's processes | Console node |")
    arguments = "vehicles:=4", "steps:=50000", "policy:=lawnmower"
    with closing(Launch(scratch / "memory", *arguments)) as run:
        page.goto(run.console_address())
        tools, began = page.context.new_cdp_session(page), time.monotonic()
        for minute in (2, 10, 20, 30, 40, 50, 62):
            page.wait_for_timeout(1000 * (began + 60 * minute - time.monotonic()))
            tools.send("HeapProfiler.collectGarbage")
            heap = tools.send("Runtime.getHeapUsage")["usedSize"]
            groups = _browser_processes(), run.find("console")
            sizes = heap, *(sum(p.memory_full_info().uss for p in group) for group in groups)
            heap, browser, node = (f"{size / 1e6:.1f} MB" for size in sizes)
            elements = tools.send("Memory.getDOMCounters")["nodes"]
            sample = page.evaluate("state.now.step")
            print(f"| {minute} | {sample} | {heap} | {elements} | {browser} | {node} |")


def _browser_processes():
    return [p for p in psutil.Process().children(recursive=True) if "chrom" in p.name()]


def _processor_time(processes):
    return sum(sum(process.cpu_times()[:2]) for process in processes if process.is_running())


if __name__ == "__main__":
    sys.stdout.reconfigure(line_buffering=True)
    os.environ["BROWSER"] = "true"
    for prefix in ("FASTRTPS", "FASTDDS"):  # this process stands in for the camera drivers
        os.environ[f"{prefix}_DEFAULT_PROFILES_FILE"] = str(SHARE / "config" / "fastdds.xml")
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        program = shutil.which("/usr/bin/chromium")
        browser = playwright.chromium.launch(executable_path=program, args=["--disable-gpu"])
        page = browser.new_page(viewport={"width": 1400, "height": 900})
        expect.set_options(timeout=120_000)
        for part in sys.argv[1:] or ("stopping", "following", "rehearsals"):
            globals()[part](Path(folder), page)
