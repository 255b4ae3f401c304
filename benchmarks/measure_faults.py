"""A seeded campaign of random faults: `./run python benchmarks/measure_faults.py [PART ...]`."""

import signal
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np

from beluga_mab.analysis.bag_reader import read_bag
from beluga_mab.common import topics
from beluga_mab.common.records import RATE
from beluga_mab.sim.board import WATCHDOG

sys.path.append(str(Path(__file__).parents[1] / "test"))
from mission.campaign import (
    Verdict,
    fault_arguments,
    fly_with_faults,
    outcome_breaches,
    random_faults,
    sample_breaches,
)
from system.launches import NODES, SIGNALS, Launch

STEPS = 15


def report(title, verdicts):
    """Print the outcomes, and return whether every mission kept the rules."""
    print(f"{title}: {len(verdicts)} missions, {dict(Counter(v.outcome for v in verdicts))}")
    for seed, verdict in enumerate(verdicts):
        if verdict.outcome != "completed":
            print(f"  {seed}: {verdict.reason[:90]}")
    print(f"  missions with a wall contact: {sum(v.wall_contacts > 0 for v in verdicts)}")
    broken = {seed: v.breaches for seed, v in enumerate(verdicts) if v.breaches}
    print(f"  breaches: {broken or 'none'}", flush=True)
    return not broken


def one(seed):
    vision = "images" if seed % 4 == 0 else "ideal"
    return fly_with_faults(3000 + seed, vision=vision, vehicles=(1, 1, 1, 2, 4)[seed % 5], steps=20)


def alone(_scratch):
    with ProcessPoolExecutor() as pool:
        return report("In one process", list(pool.map(one, range(200))))


def longest_unanswered(motors):
    """The most seconds for which the motors ran on one command."""
    longest = count = 0
    for (_, before), (_, now) in pairwise(motors):
        count = count + 1 if (now.thrust or now.vertical) and now.stamp == before.stamp else 0
        longest = max(longest, count)
    return longest / RATE


def on_graph(scratch, seed):
    rng = np.random.default_rng([seed, 6])
    arguments = f"seed:={seed}", f"steps:={STEPS}", "speed:=5", "respawn:=true"
    faults = random_faults(rng, vehicles=1, steps=STEPS, lasting=0.05)
    run = Launch(scratch / f"graph{seed}", *arguments, *fault_arguments(faults))
    motors = run.watch(topics.MOTORS)
    for turn, step in enumerate(sorted(rng.choice(range(1, STEPS - 4), 2, replace=False))):
        run.until(lambda step=step: len(run.samples) >= step or run.process.poll() is not None)
        run.spin(0.2 * rng.random())
        for process in run.find(NODES[(2 * seed + turn) % len(NODES)]):
            process.kill()
    run.wait(timeout=900)
    run.close()
    if not (run.folder / "summary.json").exists():
        return Verdict("none", run.output[-90:], ["no summary"])
    summary = run.summary
    outcome, reason = summary["outcome"], summary["reason"]
    steps = STEPS if outcome == "completed" else summary["steps"]
    breaches = sample_breaches(run.samples, steps=steps, outcome=outcome, reason=reason)
    breaches += outcome_breaches(faults, vehicles=1, outcome=outcome, reason=reason)
    rules = {
        "the bag and the journal differ": len(read_bag(run.folder / "bag").samples) == steps,
        "a motor outran the watchdog": longest_unanswered(motors) < WATCHDOG + 0.1,
        "a traceback": "Traceback" not in run.output,
        "a process was left": not run.processes(),
    }
    breaches += [name for name, kept in rules.items() if not kept]
    return Verdict(outcome, reason, breaches, summary["wall_contacts"])


def graph(scratch):
    with ProcessPoolExecutor(3) as pool:
        verdicts = list(pool.map(partial(on_graph, scratch), range(20)))
    return report("On the graph, two nodes killed", verdicts)


def signals(scratch):
    """Each signal to each node under thrust, with the default of no restart."""
    verdicts = []
    for node in NODES:
        for number in SIGNALS:
            run = Launch(scratch / f"{node}{number}", "policy:=ucb", "dwell:=0", "speed:=3")
            run.until(lambda run=run: run.samples)
            run.under_thrust()
            run.find(node)[0].send_signal(number)
            began, status = time.monotonic(), run.wait()
            run.close()
            rules = {
                "exit status 0": status != 0,
                "not failed": run.summary["outcome"] == "failed",
                "not named": f"/{node} " in run.output,
                "slow to end": time.monotonic() - began < 10,
                "a traceback": "Traceback" not in run.output,
                "a process was left": not run.processes(),
            }
            broken = [f"{node}, {signal.Signals(number).name}: {r}" for r in rules if not rules[r]]
            verdicts.append(Verdict(run.summary["outcome"], run.summary["reason"], broken))
    return report("One signal to one node", verdicts)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        parts = [part for part in (alone, graph, signals) if part.__name__ in sys.argv]
        kept = [part(Path(folder)) for part in parts or (alone, graph, signals)]
    sys.exit(not all(kept))
