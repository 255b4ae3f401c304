"""The ROS graph in real time: `./run python benchmarks/measure_graph.py [PART ...]`."""

import os
import select
import signal
import sys
import tempfile
import threading
import time
from pathlib import Path

import numpy as np

from beluga_mab.analysis.bag_reader import read_bag
from beluga_mab.common import codec, topics
from beluga_mab.common.records import RATE
from beluga_mab.common.share import SHARE
from beluga_mab.link import messages
from beluga_mab.link.framing import FrameParser

sys.path.append(str(Path(__file__).parents[1] / "test"))
from system.launches import Launch
from system.tank import Tank


def control_steps(folder, vehicles):
    """The share of the simulator's steps that got an estimate, for the worst vehicle."""
    log = read_bag(folder / "bag")
    begin, end = log.samples[0].stamp, log.samples[-1].stamp
    stamps = (log.table(topics.ODOMETRY, v, "x")[:, 0] for v in range(vehicles))
    return min(((begin < s) & (s <= end)).sum() for s in stamps) / ((end - begin) * RATE)


def frame_share(reports):
    """The share of four cameras' frames that were tracked, by the diagnostics that were heard."""
    counts = [
        (codec.to_seconds(report.header.stamp), int(pair.value))
        for _, report in reports
        for part in report.status
        for pair in part.values
        if pair.key == "frames"
    ]
    seconds, count = np.subtract(counts[-1], counts[0])
    return count / (4 * RATE * seconds)


def flights(scratch):
    print("| Search of 120 steps | Speed | Frames | Control steps | Position | Heading |")
    for name, arguments in {
        "one vehicle": ["vehicles:=1"],
        "four vehicles": ["vehicles:=4"],
        "`speed:=max`": ["speed:=max"],
        "`speed:=max vision:=ideal`": ["speed:=max", "vision:=ideal"],
    }.items():
        run = Launch(scratch / f"flight{len(name)}{len(arguments[0])}", *arguments, "seed:=72")
        run.until(lambda run=run: run.phase == "running")
        reports, (wall, begun) = run.watch(topics.DIAGNOSTICS), run.watch(topics.STATUS)[-1]
        run.until(lambda run=run: run.phase == "completed", timeout=900)
        ended, status = run.watch(topics.STATUS)[-1]
        run.wait()
        run.close()
        frames = "" if "vision:=ideal" in arguments else f"{frame_share(reports):.1%}"
        summary = run.summary
        print(
            f"| {name} | {(status.stamp - begun.stamp) / (ended - wall):.2f}x | {frames} "
            f"| {control_steps(run.folder, summary['vehicles']):.1%} "
            f"| {100 * summary['pose_rms_m']:.2f} cm | {summary['heading_rms_deg']:.2f}° |"
        )


class Tap(Tank):
    """A tank that sends four full raw frames at once, and times each command frame's arrival."""

    def __init__(self, port):
        super().__init__(port, plain=True)
        self.commands, self._bytes = [], []
        threading.Thread(target=self._listen, daemon=True).start()

    def take(self):
        return b"".join([self._bytes.pop(0) for _ in range(len(self._bytes))])

    def _listen(self):
        parser = FrameParser(0)
        while not self.ending:
            if select.select([self.terminal], [], [], 0.1)[0] and not self.ending:
                data, now = self.terminal.read(), time.time()
                self._bytes.append(data)
                for topic, payload in parser.feed(data):
                    if topic > 100:
                        self.commands.append((now, messages.unpack_command(payload)))


def on_tank(scratch, name):
    tank = Tap(scratch / f"{name}.port")
    tour = "policy:=lawnmower", "steps:=5000", "dwell:=0"
    run = Launch(scratch / name, *tank.arguments, *tour, root="/tank")
    tank.connect(run.node)
    run.until(lambda: run.status and run.status.reason == "ready; call start")
    run.call("start")
    return run, tank


def latency(scratch):
    run, tank = on_tank(scratch, "latency")
    run.spin(2)
    first = len(tank.exposed)
    time.sleep(60)
    exposed = np.array(tank.exposed[first:-3])
    tank.close()
    run.close()
    arrived, stamped = np.transpose([(now, command.stamp) for now, command in tank.commands])
    delays = 1e3 * (arrived[np.searchsorted(stamped, exposed)] - exposed)
    sighted = read_bag(run.folder / "bag").table(topics.SIGHTING, 0, "x")[:, :1]
    seen = np.abs(sighted - exposed).min(axis=0) < 0.3 / RATE
    for name, some in (("all", delays), ("with a sighting", delays[seen])):
        median, tail = np.percentile(some, [50, 99])
        print(f"Frame to serial, {name}: {len(some)}, median {median:.1f} ms, 99% {tail:.1f} ms")


def stopping(scratch):
    print("| Lost | Zero on the serial line: median | Slowest of 10 |")
    run, tank = on_tank(scratch, "stopping")
    for lost in ("controller", "estimator", "tracker", "every camera", "planner"):
        delays = []
        for _ in range(10):
            run.spin(1.5 + np.random.default_rng().random() / RATE)
            run.until(lambda: tank.commands[-1][1].thrust)
            process, seen, began = (run.find(lost) or [None])[0], len(tank.commands), time.time()
            if process:
                process.send_signal(
                    signal.SIGSTOP
                )  # unlike a kill, this tells the launcher nothing
            else:
                tank.cameras = set()
            run.spin(1.2)
            later = tank.commands[seen - 1 :]
            last = max(i for i, (_, c) in enumerate(later) if c.thrust or c.vertical)
            delays.append(1e3 * (later[last + 1][0] - began))
            tank.cameras = {0, 1, 2, 3}
            if process:
                process.send_signal(signal.SIGCONT)
        print(f"| {lost} | {np.median(delays):.0f} ms | {max(delays):.0f} ms |")
    tank.close()
    run.close()


def memory(scratch):
    run = Launch(scratch / "memory", "steps:=1250", "speed:=max")
    sizes = []
    for step in (200, 1200):
        run.until(lambda step=step: run.status and run.status.step >= step, timeout=1800)
        sizes.append({p.cmdline()[3]: p.memory_info().rss / 1e6 for p in run.processes()})
    run.close()
    print("| Process | MB at step 200 | At step 1,200 |")
    for name, size in sizes[0].items():
        print(f"| {name} | {size:.1f} | {sizes[1][name]:.1f} |")


if __name__ == "__main__":
    sys.stdout.reconfigure(line_buffering=True)
    for prefix in ("FASTRTPS", "FASTDDS"):  # this process stands in for the camera drivers
        os.environ[f"{prefix}_DEFAULT_PROFILES_FILE"] = str(SHARE / "config" / "fastdds.xml")
    with tempfile.TemporaryDirectory() as folder:
        for part in (flights, latency, stopping, memory):
            if part.__name__ in sys.argv or len(sys.argv) == 1:
                part(Path(folder))
