"""Missions with random faults, and the rules that each must keep."""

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


class Verdict(NamedTuple):
    outcome: str
    reason: str
    breaches: list[str]
    wall_contacts: int = 0


def random_faults(rng, *, vehicles, within, lasting=0.1):
    """One to five faults, as the `faults` argument. A share of them is `lasting`."""
    faults = []
    for _ in range(rng.integers(1, 6)):
        kind = KINDS[rng.integers(len(KINDS))]
        duration = 1e4 if rng.random() < lasting else math.exp(rng.uniform(-2.3, 2.7))
        if kind == "clock_jump":
            duration *= rng.choice([-1, 1])
        index = int(rng.integers(4 if kind == "dropout" else vehicles))
        everywhere = kind == "dropout" and rng.random() < 0.6
        at = rng.uniform(3, within)
        faults.append(
            {"kind": kind, "at": at, "duration": duration, "index": None if everywhere else index}
        )
    return f"faults:={json.dumps(faults)}"


def sample_breaches(samples, *, steps, outcome, reason):
    """What is wrong with the samples and the ending of a mission."""
    taken = [sample.waypoint for sample in samples if not sample.passing]
    rules = {
        "a sample was counted twice": len(taken) == len(set(taken)),
        "the count of samples is wrong": len(taken) == steps,
        "no outcome with a cause": outcome in OUTCOMES and bool(reason),
    }
    return [breach for breach, kept in rules.items() if not kept]


def fly_with_faults(seed, *, vision="ideal", vehicles=1, steps=30):
    rng = np.random.default_rng([seed, 5])
    arguments = [f"seed:={seed}", f"vision:={vision}", f"vehicles:={vehicles}", f"steps:={steps}"]
    faults = random_faults(rng, vehicles=vehicles, within=2 * steps / vehicles)
    config, inputs = prepare(load_config([*arguments, "patience:=20", faults]))
    mission = Mission(config, inputs)
    simulator, breaches = mission.simulator, set()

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

    contacts = 0
    while not mission.ended and simulator.elapsed < 3000:
        mission.step()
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
    return Verdict(str(status.phase), status.reason, sorted(breaches) + found, contacts)
