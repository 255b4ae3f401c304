"""A search against the clock on a test field, by the same rules for our policies and the peers.

The vehicle starts at a corner of the arms, flies straight and stops for each reading. The search
ends when the next reading would not fit. Noise and faults are in shares of the field's range.
"""

import math
import time
from typing import NamedTuple

import numpy as np

from beluga_mab.field.functions import FAMILIES, lay_over
from beluga_mab.field.layouts import box
from beluga_mab.sim.probe import VirtualProbe
from beluga_mab.sim.probe_settings import ProbeSettings

SIDE, SPEED, DWELL = 6.0, 0.3, 1.0  # m, m/s, s
ARMS_A_SIDE = {2: 15, 3: 6}
LEVEL = 21.0  # the worst arm's value, so that no policy gains from a background of zero
PIECE = 0.1  # m of a leg over which a lagging probe's field is taken as straight


def seconds_to_sample(here, there):
    """The time to fly to one place, or to each of many, and take a reading."""
    return np.linalg.norm(there - here, axis=-1) / SPEED + DWELL


class Trial(NamedTuple):
    family: str
    seed: int
    noise: float
    budget: float
    step: float = 0.0
    lag: float = 0.0  # s
    drift: float = 0.0  # a second
    glitches: float = 0.0
    arms_a_side: int = 0  # 0 for the usual number


class World:
    """A trial's arms and their true values."""

    def __init__(self, trial):
        axes = FAMILIES[trial.family].axes
        self.trial, self.spacing = trial, SIDE / ((trial.arms_a_side or ARMS_A_SIDE[axes]) - 1)
        self.points = box([SIDE] * axes, self.spacing)
        self.start = self.points[0]
        self._field = lay_over(trial.family, self.points, trial.seed)
        self.values = LEVEL + self._field(self.points)

    def play(self, searcher, moments=()):
        """Run a search to its end, and yield at each of `moments` and then once more.

        Afterwards `decisions` holds the computer's time for each ask and tell.
        """
        trial, rng = self.trial, np.random.default_rng([self.trial.seed, 1])
        faults = {f"probe_{k}": getattr(trial, k) for k in ("step", "lag", "drift", "glitches")}
        probe = VirtualProbe(
            ProbeSettings(**faults), self.values, noise_sd=trial.noise, dwell=DWELL
        )
        here, clock, moments, self.decisions = self.start, 0.0, sorted(moments), []
        probe.advance(clock, self.values[0])
        while True:
            began = time.perf_counter()
            arm = searcher.ask(position=here)
            asking = time.perf_counter() - began
            there = self.points[arm]
            end = clock + seconds_to_sample(here, there)
            while moments and moments[0] < end and moments[0] < trial.budget:
                yield moments.pop(0)
            if end > trial.budget + 1e-9:
                yield trial.budget
                return
            if trial.lag:
                shares = np.linspace(0, 1, math.ceil(math.dist(here, there) / PIECE) + 1)[1:-1]
                passed = LEVEL + self._field(here + shares[:, None] * (there - here))
                for share, value in zip(shares, passed, strict=True):
                    probe.advance(clock + share * (end - DWELL - clock), value)
            probe.advance(end - DWELL, self.values[arm])
            probe.begin()
            probe.advance(end, self.values[arm])
            reading, began = probe.read(rng), time.perf_counter()
            searcher.tell(arm, reading, time=end)
            self.decisions.append(asking + time.perf_counter() - began)
            here, clock = there, end

    def final_answer(self, searcher):
        (_,) = self.play(searcher)
        return searcher.answer()

    def shortfall(self, answer):
        return float(self.values.max() - self.values[answer.arm])

    def map_error(self, answer):
        return float(np.sqrt(np.mean((answer.mean - self.values) ** 2)))
