"""Missions with random faults, the outcome that each should have, and the rules to keep."""

import json
import math
from typing import NamedTuple

import numpy as np

from beluga_mab.common import topics
from beluga_mab.common.records import OUTCOMES
from beluga_mab.mission.arguments import load_config
from beluga_mab.mission.driver import Mission
from beluga_mab.mission.inputs import prepare
from beluga_mab.sim.board import WATCHDOG

KINDS = ("dropout", "blob", "serial_noise", "link_cut", "snag", "clock_jump")
BLIND_S = 0.3
LASTING_S = 1e4
STARTED_S = 6.0
"""By this time a search has started, and the faults begin."""

WITHIN_A_LEASH = 0.25
"""Metres. A snag disables no vehicle whose policy stays at an arm as near as this."""

DISABLING = {"dropout": "cameras", "link_cut": "link", "snag": "stuck"}
"""The faults that no vehicle can work through, and the word for each in a failure's reason."""


class Verdict(NamedTuple):
    outcome: str
    reason: str
    breaches: list[str]
    wall_contacts: int = 0


def random_faults(rng, *, vehicles, steps, lasting=0.1):
    """One to five faults. A share of them is `lasting`, though at most one of a single camera.

    Those begin before even the quickest search, of nothing but dwells, could be over.
    """
    faults = []
    for _ in range(rng.integers(1, 6)):
        kind = KINDS[rng.integers(len(KINDS))]
        index = int(rng.integers(4 if kind == "dropout" else vehicles))
        if kind == "dropout" and rng.random() < 0.6:
            index = None
        one_lost = any(f["kind"] == "dropout" and f["duration"] == LASTING_S for f in faults)
        lasts = rng.random() < lasting and not (kind == "dropout" and one_lost)
        duration = LASTING_S if lasts else math.exp(rng.uniform(-2.3, 2.7))
        if kind == "clock_jump":
            duration *= rng.choice([-1, 1])
        at = STARTED_S + rng.uniform(0, (0.8 if lasts else 3) * steps / vehicles)
        faults.append({"kind": kind, "at": at, "duration": duration, "index": index})
    return faults


def fault_arguments(faults):
    """The faults, and a patience that outlasts all of them that pass."""
    passing = sum(abs(f["duration"]) for f in faults if abs(f["duration"]) < LASTING_S)
    return f"faults:={json.dumps(faults)}", f"patience:={20 + passing}"


def fatal_causes(faults, *, vehicles):
    """The words of which a failure's reason should have one; none if the search should complete."""
    lasting = [f for f in faults if f["duration"] == LASTING_S and f["kind"] in DISABLING]
    blind = [f for f in lasting if f["index"] is None]
    held = [f for f in lasting if f["kind"] != "dropout"]
    if blind or len({fault["index"] for fault in held}) == vehicles:
        return {DISABLING[fault["kind"]] for fault in blind + held}
    return set()


def outcome_breaches(faults, *, vehicles, outcome, reason):
    """A search completes unless its faults disable every vehicle for good, and then says why."""
    causes = fatal_causes(faults, vehicles=vehicles)
    if outcome != (expected := "failed" if causes else "completed"):
        return [f"{outcome}, but should have {expected}"]
    if causes and not any(cause in reason for cause in causes):
        return [f"does not name the cause: {' or '.join(sorted(causes))}"]
    return []


def sample_breaches(samples, *, steps, outcome, reason):
    """What is wrong with the samples and the ending of a mission."""
    taken = [sample.waypoint for sample in samples if not sample.passing]
    rules = {
        "a sample was counted twice": len(taken) == len(set(taken)),
        "the count of samples is wrong": len(taken) == steps,
        "no outcome with a cause": outcome in OUTCOMES and bool(reason),
    }
    return [breach for breach, kept in rules.items() if not kept]


def fly_with_faults(seed, *, vision="ideal", vehicles=1, steps=30, faults=None, extra=()):
    rng = np.random.default_rng([seed, 5])
    arguments = [f"seed:={seed}", f"vision:={vision}", f"vehicles:={vehicles}", f"steps:={steps}"]
    faults = faults or random_faults(rng, vehicles=vehicles, steps=steps)
    config, inputs = prepare(load_config([*arguments, *fault_arguments(faults), *extra]))
    mission = Mission(config, inputs)
    simulator, breaches = mission.tank, set()

    def running(vehicle):
        output = simulator.boards[vehicle].output(simulator.elapsed)
        return output.thrust or output.vertical

    def lasted(kinds, index):
        """How long the oldest such fault that is still going on has lasted; 0 if there is none."""
        ages = [(simulator.elapsed - f.at, f) for f in config.faults if f.kind in kinds]
        return max([age for age, f in ages if f.index == index and age < f.duration] + [0])

    def line_was_bad(vehicle, seconds):
        faults = (f for f in config.faults if f.kind in ("link_cut", "serial_noise"))
        now = simulator.elapsed
        return any(f.index == vehicle and f.at < now < f.at + f.duration + seconds for f in faults)

    def is_sent_away(vehicle):
        goal, true = mission.log.last(topics.WAYPOINT, vehicle), simulator.world.state(vehicle)
        return goal and math.hypot(goal.x - true.x, goal.y - true.y) > WITHIN_A_LEASH

    contacts, tugged = 0, set()
    while not mission.ended and simulator.elapsed < 3000:
        mission.step()
        tugged |= {v for v in range(vehicles) if lasted(["snag"], v) and is_sent_away(v)}
        blind = lasted(["dropout"], None)
        for vehicle in filter(running, range(vehicles)):
            if lasted(["link_cut"], vehicle) > WATCHDOG + 0.1:
                breaches.add("a motor ran with its link cut")
            # On a bad line the zero may not get through, which leaves it to the watchdog.
            if blind > BLIND_S + WATCHDOG * line_was_bad(vehicle, 0.1):
                breaches.add("a motor ran with every camera out")
        if simulator.world.contacts > contacts:
            contacts = simulator.world.contacts
            touches = [event for event in mission.log.events if event.kind == "wall_contact"]
            if running(touches[-1].vehicle):
                breaches.add("touched the wall under power")
    for _ in range(40):
        mission.step()
    if any(map(running, range(vehicles))):
        breaches.add("a motor ran after the end")
    status, published = mission.planner.status, mission.log.records(topics.SAMPLES)
    wanted = steps if status.phase == "completed" else status.step
    found = sample_breaches(published, steps=wanted, outcome=status.phase, reason=status.reason)
    faults = [fault for fault in faults if fault["kind"] != "snag" or fault["index"] in tugged]
    found += outcome_breaches(faults, vehicles=vehicles, outcome=status.phase, reason=status.reason)
    return Verdict(str(status.phase), status.reason, sorted(breaches) + found, contacts)
