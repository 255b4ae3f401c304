"""What the vehicles' probes read, in a trial that is not flown."""

import math

import numpy as np

from beluga_mab.common.kernels import FieldFunction, Floats, extent
from beluga_mab.field.continuous import ContinuousField
from beluga_mab.sim.probe import VirtualProbe
from beluga_mab.study.problem import Draws, Problem

PIECES_ACROSS = 100
"""A lagging probe feels the field at so many places along the layout's longest side."""


def field_anywhere(problem: Problem, draws: Draws, trial: int) -> FieldFunction:
    """A trial's field, between the arms too. It is the same for every policy."""
    field, at_arms = problem.cell.field, (problem.points, draws.fields[trial])
    if field.function:
        return draws.functions[trial]
    if field.table:
        return ContinuousField(*at_arms)
    rng = np.random.default_rng([draws.seeds[trial], 2])
    statistics = field.model_dump(include={"kernel", "length_scale", "sd"})
    return ContinuousField.drawn(*at_arms, **statistics, rng=rng)


class TrialProbes:
    """One probe on each vehicle, with the cell's faults."""

    def __init__(self, problem: Problem, draws: Draws, trial: int) -> None:
        self._cell = cell = problem.cell
        self._points, self._field = problem.points, draws.fields[trial]
        self._noise = draws.noise[trial]
        self._rng = np.random.default_rng([draws.seeds[trial], 1])
        noise_sd = float(draws.noise_sd[trial])
        self._faulty = [
            VirtualProbe(cell, self._field, noise_sd=noise_sd, dwell=cell.dwell)
            for _ in range(cell.vehicles if cell.probe_faults else 0)
        ]
        if cell.probe_lag:
            self._piece = extent(self._points) / PIECES_ACROSS
            self._function = field_anywhere(problem, draws, trial)

    def read(
        self, vehicle: int, step: int, arms: tuple[int, int], times: tuple[float, float]
    ) -> float:
        """The reading after a leg from one arm to another, and a dwell, between these times."""
        (origin, arm), (departure, end) = arms, times
        if not self._faulty:
            return float(self._field[arm] + self._noise[step])
        probe, arrival = self._faulty[vehicle], end - self._cell.dwell
        values = [self._field[origin], *self._on_the_way(origin, arm), self._field[arm]]
        for time, value in zip(np.linspace(departure, arrival, len(values)), values, strict=True):
            probe.advance(time, value)
        probe.begin()
        if self._cell.dwell:
            probe.advance(end, self._field[arm])
        return probe.read(self._rng)

    def _on_the_way(self, origin: int, arm: int) -> Floats:
        if not self._cell.probe_lag:
            return np.zeros(0)
        first, last = self._points[origin], self._points[arm]
        if (pieces := math.ceil(math.dist(first, last) / self._piece)) < 2:
            return np.zeros(0)
        return self._function(np.linspace(first, last, pieces + 1)[1:-1])
