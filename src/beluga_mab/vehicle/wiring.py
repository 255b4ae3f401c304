"""Tell from a vehicle's first moves whether each motor acts the right way round.

Each motor has two hypotheses, right and reversed. Each is fitted to the measured velocity with the
lag, delay and inertia that suit it best, and wins only if it leaves far less unexplained than the
other: a generalised likelihood ratio test. A snag or a cut link suits neither, and decides nothing.
"""

import numpy as np

from beluga_mab.common.records import MOTOR_LIMIT, RATE
from beluga_mab.vehicle.history import (
    HEAVE,
    SURGE,
    TICKS,
    TURN,
    Array,
    Trace,
    lagged,
    smooth,
    smooth_velocity,
)

MOTORS = ("thrust", "vertical", "tail")

_LAGS = (0.05, 0.4)  # s, of the propellers; the servo has half
_SETTLING_TIMES = (0.1, 0.6, 2.5)  # s in which the hull reaches its speed
_DELAYS = np.arange(-9, 14, 2)  # control steps
_MISALIGNMENTS = (-0.25, 0.0, 0.25)  # rad
_REVERSE_EFFICIENCY = 0.5
_STRIDE = 3  # smoothed velocities are compared at every third step
# A verdict needs this much motion that only the winner explains, as the root of the integral of
# the squared velocity: m/s or rad/s, for one second.
_LEAST_MOTION = {SURGE: 0.04, HEAVE: 0.02, TURN: 0.2}
_LEAST_EFFORT = 0.1  # the same measure of the command, as a share of the largest
_ODDS = 4.0  # what the loser leaves unexplained, over what the winner does


class WiringCheck:
    """`signs` has 1 for each motor that acts the right way and -1 for each that does not.

    Wiring does not change in flight, so a verdict is final.
    """

    def __init__(self) -> None:
        self.signs: dict[str, int] = {}

    def examine(self, trace: Trace) -> None:
        """Decide whatever the trace shows."""
        thrust, tail, vertical = trace.commands / [[MOTOR_LIMIT], [1.0], [MOTOR_LIMIT]]
        velocity = smooth_velocity(trace)
        steady = np.ones(TICKS)

        def decide(motor: str, row: int, drives: list[list[Array]], others: list[Array]) -> None:
            steps = np.flatnonzero(smooth(trace.seen[row]) > 0.7)[::_STRIDE]
            delays = _DELAYS[np.abs(_DELAYS) <= 1] if row == HEAVE else _DELAYS
            if sign := _verdict(velocity[row], steps, drives, others, delays, _LEAST_MOTION[row]):
                self.signs[motor] = sign

        def force(sign: int, lag: float) -> Array:
            counts = lagged(sign * thrust, lag)
            return np.maximum(counts, _REVERSE_EFFICIENCY * counts)

        if "vertical" not in self.signs and _size(vertical) > _LEAST_EFFORT:
            drives = [[lagged(sign * vertical, lag) for lag in _LAGS] for sign in (1, -1)]
            buoyancy = [steady, np.arange(TICKS) / TICKS]
            decide("vertical", HEAVE, drives, buoyancy)
        if "thrust" not in self.signs and _size(thrust * np.cos(tail)) > _LEAST_EFFORT:
            drives = [
                [force(sign, lag) * np.cos(lagged(tail, lag / 2)) for lag in _LAGS]
                for sign in (1, -1)
            ]
            decide("thrust", SURGE, drives, [steady])
        # A reversed propeller also reverses the turns, so the tail is judged after it.
        known = "thrust" in self.signs and "tail" not in self.signs
        if known and _size(thrust * np.sin(tail)) > _LEAST_EFFORT:
            parts = [(force(self.signs["thrust"], lag), lagged(tail, lag / 2)) for lag in _LAGS]
            drives = [
                [
                    -push * np.sin(sign * servo + off)
                    for push, servo in parts
                    for off in _MISALIGNMENTS
                ]
                for sign in (1, -1)
            ]
            spin = [lagged(vertical, time) for time in _SETTLING_TIMES[1:]]
            decide("tail", TURN, drives, spin)


def _size(values: Array) -> float:
    return float(np.sqrt(values @ values / RATE))


def _verdict(
    velocity: Array,
    steps: Array,
    drives: list[list[Array]],
    others: list[Array],
    delays: Array,
    least_motion: float,
) -> int:
    """1 or -1 if one of the first or the second `drives` clearly caused the velocity, or else 0.

    Any mix of `others` may be part of the velocity too.
    """
    if len(steps) * _STRIDE < RATE:
        return 0
    responses = np.array(
        [[lagged(drive, time) for drive in group for time in _SETTLING_TIMES] for group in drives]
    )
    shifted = np.clip(steps - delays[:, None], 0, TICKS - 1)
    responses = responses[..., shifted].reshape(2, -1, len(steps))
    measured = velocity[steps]
    # A motor does work on the hull. Snags, walls and drag can only take that energy away.
    does_work = responses @ measured > 0
    basis = np.array(others)[:, steps]
    inverse = np.linalg.pinv(basis)
    measured = measured - measured @ inverse @ basis
    responses = responses - responses @ inverse @ basis
    match = np.maximum(responses @ measured, 0.0)
    explained = match**2 / ((responses**2).sum(axis=2) + 1e-6)
    left = (measured @ measured - explained.max(axis=1)) * _STRIDE / RATE
    winner = int(left.argmin())
    clear = left[1 - winner] > max(_ODDS * left[winner], left[winner] + least_motion**2)
    return (1, -1)[winner] if clear and does_work[winner, explained[winner].argmax()] else 0
