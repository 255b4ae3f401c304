"""Tell from a vehicle's first moves whether each motor acts the right way round.

Each motor has two hypotheses, right and reversed. Each is fitted to the measured velocity with the
lag, delay and inertia that suit it best, and wins only if it leaves far less unexplained than the
other: a generalised likelihood ratio test. A snag suits neither, and so decides nothing. A cut link
can pass for a reversed motor, so "reversed" must also beat "right, but cut off for a while".
"""

import math
from itertools import combinations

import numpy as np

from beluga_mab.common.records import MOTOR_LIMIT, RATE
from beluga_mab.vehicle.columns import TAIL, THRUST, VERTICAL
from beluga_mab.vehicle.learning.history import (
    HEAVE,
    SURGE,
    TICKS,
    TURN,
    Array,
    Trace,
    bell,
    lagged,
    smooth,
)

MOTORS = ("thrust", "vertical", "tail")

_ROWS = {"thrust": SURGE, "vertical": HEAVE, "tail": TURN}
_COMMANDS = {"thrust": THRUST, "vertical": VERTICAL, "tail": TAIL}
_STRIDE = 3  # control steps in one of the coarse steps at which the hull's response is worked out
_SPAN, _WIDTH, _HOP = 240, 24, 6  # control steps: the latest, which are compared in windows

# A hypothesis may choose any one of each of these.
_LAGS = ((0.0, 0.03), (0.0, 0.2), (0.45, 0.25))  # s, of the propellers and of the servo
_SETTLING_TIMES = (0.1, 0.6, 2.5)  # s in which the hull reaches its speed
_DELAYS = np.arange(-3, 5)  # coarse steps
_REVERSE_EFFICIENCIES = np.array([0.35, 0.85])
_MISALIGNMENTS = np.array([-0.25, 0.0, 0.25])  # rad
_SPINS = np.array([-0.6, -0.25, 0.0, 0.25, 0.6])  # the top propeller's torque over the tail's
_CUT_TIMES = 7  # at which a cut may begin or end
_MISTIMING = 45  # control steps
_DRIFT_TIMES = (1.5, math.inf)  # s; a vehicle that floats or sinks does so by a mix of these decays

# What the loser must leave unexplained, over what the winner does.
_ODDS_FOR_RIGHT = 2.5
_ODDS_FOR_REVERSED = {"thrust": 7.0, "vertical": 7.0, "tail": 5.0}
_ODDS_AGAINST_A_CUT = 3.0
_ODDS_AGAINST_CHANCE = 2.0
# A verdict needs this much motion that only the winner explains, in m/s or rad/s for one second.
_LEAST_MOTION = {"thrust": 0.09, "vertical": 0.015, "tail": 0.1}
# The least m/s or rad/s that a motor gives at full power. Anything weaker is a drift, not its work.
_LEAST_GAIN = {"thrust": 0.2, "vertical": 0.08, "tail": 0.4}
_LEAST_SEEN = 1.5  # s


def _coarse(values: Array) -> Array:
    return np.asarray(sum(values[..., first::_STRIDE] for first in range(_STRIDE)) / _STRIDE)


def _settling(time: float) -> Array:
    """The matrix that takes a force to the velocity that follows it, in coarse steps."""
    steps = np.arange(TICKS // _STRIDE)
    response = _coarse(lagged(np.arange(TICKS) < _STRIDE, time))
    return np.asarray(np.triu(response[steps - steps[:, None]]))


_SETTLING = np.array([_settling(time) for time in _SETTLING_TIMES])
_WINDOWS = np.array(
    [np.convolve(row, bell(_WIDTH), "same") for row in np.eye(_SPAN)[_HOP - 1 :: _HOP]]
)


class PolarityCheck:
    """`signs` has 1 for each motor that acts the right way and -1 for each that does not.

    Wiring does not change in flight, so a verdict is final.
    """

    def __init__(self) -> None:
        self.signs: dict[str, int] = {}

    def examine(self, trace: Trace) -> None:
        """Decide whatever the trace shows."""
        for motor in MOTORS:
            # A reversed propeller also reverses the turns, so the tail is judged after it.
            ready = motor not in self.signs and (motor != "tail" or "thrust" in self.signs)
            if ready and (sign := self._verdict(trace, motor)):
                self.signs[motor] = sign

    def _verdict(self, trace: Trace, motor: str) -> int:
        commands = trace.commands / [[MOTOR_LIMIT], [1.0], [MOTOR_LIMIT]]
        commands[THRUST] *= self.signs.get("thrust", 1)
        propeller = commands[VERTICAL if motor == "vertical" else THRUST]
        running = np.flatnonzero(propeller[-_SPAN:]) + TICKS - _SPAN
        if not len(running) or trace.seen[_ROWS[motor], -_SPAN:].sum() < _LEAST_SEEN * RATE:
            return 0
        comparison = _Comparison(trace, motor)
        flipped = commands.copy()
        flipped[_COMMANDS[motor]] *= -1
        right, wrong = comparison.unexplained(commands), comparison.unexplained(flipped)
        if abs(right - wrong) < _LEAST_MOTION[motor] ** 2:
            return 0
        if right < _ODDS_FOR_REVERSED[motor] * wrong:
            return int(wrong > _ODDS_FOR_RIGHT * right)
        return 0 if _has_excuse(trace, comparison, commands, flipped, running) else -1


def _has_excuse(
    trace: Trace, comparison: "_Comparison", commands: Array, flipped: Array, running: Array
) -> bool:
    """Whether a motor that seems reversed may be right all the same. It ran at `running`."""
    wrong = comparison.unexplained(flipped)
    # Heights come over the link that takes the commands, so a gap in them is a cut.
    heard = trace.seen[HEAVE, running[0] :]
    if not np.trim_zeros(heard, "b").all() or not heard[-_WIDTH // 2 :].any():
        return True
    # A drift that the controller fights in vain fits as well at another time.
    for shift in (-_MISTIMING, _MISTIMING):
        mistimed = flipped.take(np.arange(TICKS) + shift, axis=1, mode="clip")
        if comparison.unexplained(mistimed) < _ODDS_AGAINST_CHANCE * wrong:
            return True
    # A cut stops every motor, so the surge bears witness too.
    witnesses = [] if comparison.motor == "thrust" else [_Comparison(trace, "thrust")]
    to_beat = _ODDS_AGAINST_A_CUT * wrong * math.prod(w.unexplained(commands) for w in witnesses)
    times = np.linspace(running[0], running[-1] + 1, _CUT_TIMES).astype(int)
    for start, end in combinations([0, *times[1:]], 2):
        cut = commands.copy()
        cut[:, start:end] = 0.0
        if math.prod(each.unexplained(cut) for each in (comparison, *witnesses)) < to_beat:
            return True
    return False


class _Comparison:
    """The velocity that one motor drives, averaged in windows over the steps that were seen."""

    def __init__(self, trace: Trace, motor: str) -> None:
        self.motor = motor
        seen = trace.seen[_ROWS[motor]]
        windows = _WINDOWS * (seen * smooth(seen) ** 4)[-_SPAN:]
        self._measured = windows @ trace.velocity[_ROWS[motor], -_SPAN:]
        self._windows = _STRIDE * _coarse(windows).T
        delays = _DELAYS
        if motor == "vertical":  # heights are not delayed, but drift with the buoyancy
            delays = np.zeros(1, int)
            age = np.maximum(np.arange(_SPAN) - seen[-_SPAN:].argmax(), 0) / RATE
            drift = windows @ np.exp(-age[:, None] / _DRIFT_TIMES)
            rest = np.eye(len(drift)) - drift @ np.linalg.pinv(drift)
            self._measured, self._windows = self._measured @ rest, self._windows @ rest
        self._delayed = np.minimum(np.arange(-_SPAN // _STRIDE, 0) - delays[:, None], -1)

    def unexplained(self, commands: Array) -> float:
        """The least integral of squared velocity that the commands cannot account for."""
        guesses = [self._forces(commands, *lags) for lags in _LAGS]
        forces, spins = (_coarse(np.array(part)) for part in zip(*guesses, strict=True))
        responses = self._responses(forces)
        if self.motor == "tail":
            responses = responses + np.multiply.outer(_SPINS, self._responses(spins))
        responses = responses.reshape(-1, len(self._measured))
        sizes = np.einsum("ij,ij->i", responses, responses) + 1e-6
        matches = responses @ self._measured
        gains = np.maximum(matches / sizes, _LEAST_GAIN[self.motor])
        explained = max((gains * (2 * matches - gains * sizes)).max(), 0.0)
        return float(self._measured @ self._measured - explained + 1e-9) * _HOP / RATE

    def _forces(self, commands: Array, motor_lag: float, servo_lag: float) -> tuple[Array, Array]:
        """Guesses at the motor's force but for its scale, and the top propeller's counts."""
        thrust, tail, vertical = commands
        lift, angle = lagged(vertical, motor_lag), lagged(tail, servo_lag)
        counts = lift if self.motor == "vertical" else lagged(thrust, motor_lag)
        forces = np.maximum(counts, _REVERSE_EFFICIENCIES[:, None] * counts)
        if self.motor == "thrust":
            forces = forces * np.cos(angle)
        elif self.motor == "tail":
            forces = -forces[:, None] * np.sin(angle + _MISALIGNMENTS[:, None])
        return forces.reshape(-1, TICKS), lift[None]

    def _responses(self, forces: Array) -> Array:
        """The windows' velocities for each force, settling time and delay."""
        velocities = forces @ _SETTLING[:, None]
        return np.asarray(velocities.take(self._delayed, axis=-1) @ self._windows)
