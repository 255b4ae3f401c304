"""How far a model is from balancing the forces on a vehicle, over the windows of a trace.

These are the equations of `dynamics.advance`, each averaged over a bell-shaped window. Integration
by parts moves the derivative from the noisy velocity to the window: the method of modulating
functions (Shinbrot, 1957).
"""

import math
from functools import cache
from types import SimpleNamespace

import numpy as np

from beluga_mab.common.records import MOTOR_LIMIT, RATE
from beluga_mab.vehicle.columns import TAIL, THRUST, VERTICAL
from beluga_mab.vehicle.learning.history import (
    HEAVE,
    SURGE,
    SWAY,
    TICKS,
    TURN,
    Array,
    Trace,
    bell,
    lagged,
    smooth_velocity,
)

HOP = 6
"""Control steps from one window to the next."""

WIDTH = 30
"""Control steps in a window."""

_LEAD_IN = 60  # steps at the start of a trace in which the lags' state is not yet known
ENDS = np.arange(_LEAD_IN + WIDTH, TICKS + 1, HOP)
"""The step of a trace before which each window ends."""

_FREE_TRAVEL = 0.3  # m in `_AROUND`, which is more than a snag allows
_FREE_TURN = 0.4  # rad in `_AROUND`
_AROUND = 60  # steps before and after a window's middle


def _windows(shape: Array) -> Array:
    matrix = np.zeros((TICKS, len(ENDS)))
    for column, end in enumerate(ENDS):
        matrix[end - WIDTH : end, column] = shape
    return matrix


_BELL = bell(WIDTH - 2)
_MEAN = _windows(np.pad(_BELL, 1))
_SLOPE = _windows(np.convolve(_BELL, [-RATE / 2, 0, RATE / 2]))
# Noise in the poses gives this many times more error in a slope than in a mean, in 1/s. For white
# noise the ratio is 6.3; ripple is slower.
_NOISE_RATIO = 4.5


class ForceBalance:
    """The measured side of the equations. Rows are those of the velocities; columns are windows.

    A window is `usable` if it was seen throughout, and the vehicle was neither held nor dead.
    """

    def __init__(self, trace: Trace) -> None:
        raw, calm = trace.velocity, smooth_velocity(trace)
        self._lagged = cache(lambda row, lag: lagged(trace.commands[row], lag))
        self._drives: dict[tuple[float, ...], Array] = {}
        self._acceleration = raw @ _SLOPE
        self._velocity = raw @ _MEAN
        self._speed = np.abs(calm) @ _MEAN
        # Linear in the raw velocity, whose noise then averages out.
        self._squared = (np.abs(calm) * (2 * raw - calm)) @ _MEAN
        self._turning_surge = (np.abs(calm[TURN]) * raw[SURGE]) @ _MEAN
        self._moving_heave = (np.abs(calm[SURGE]) * raw[HEAVE]) @ _MEAN
        self._slip = (calm[SURGE] * calm[TURN]) @ _MEAN
        self._height = trace.height @ _MEAN
        seen = ~trace.seen @ np.abs(_SLOPE) == 0
        self.usable = seen & _free(trace)
        self.usable[HEAVE] &= seen[SURGE]

    def errors(self, models: SimpleNamespace) -> Array:
        """The unexplained accelerations, by model, row and window.

        Each attribute of `models` is a column with a row for each model. Errors are
        scaled to equal noise, as in total least squares: noisy velocities would otherwise favour
        models with little drag.
        """
        m = models
        shapes = (m.thrust_gain, m.thrust_curve, m.reverse_efficiency, m.tail_misalignment)
        keys = [
            tuple(row) for row in np.hstack([m.delay, m.motor_lag, m.servo_lag, *shapes]).tolist()
        ]
        for key in set(keys) - self._drives.keys():
            self._drives[key] = self._drive(*key)
        ahead, aside, up, down, lift, sink = np.array([self._drives[key] for key in keys]).swapaxes(
            0, 1
        )
        mass = np.stack([m.surge_mass, m.sway_mass, m.heave_mass, m.yaw_inertia], axis=1)
        damping = np.stack([m.surge_damping, m.sway_damping, m.heave_damping, m.yaw_damping], 1)
        drag = np.stack([m.surge_drag, m.sway_drag, m.heave_drag, m.yaw_drag], axis=1)
        weight = m.tether_weight * (m.neutral_height - self._height) + m.buoyancy
        forces = [
            ahead - m.turn_drag * self._turning_surge,
            m.side_thrust * aside - m.slip * m.sway_mass * self._slip,
            m.up_gain * lift + m.down_gain * sink + weight - m.fin_drag * self._moving_heave,
            -m.tail_arm * aside - m.spin_up * up - m.spin_down * down,
        ]
        needed = mass * self._acceleration + damping * self._velocity + drag * self._squared
        resistance = damping + 2 * drag * self._speed
        resistance[:, SURGE] += m.turn_drag * self._speed[TURN]
        resistance[:, HEAVE] += m.fin_drag * self._speed[SURGE]
        noise = np.sqrt(mass**2 + (resistance / _NOISE_RATIO) ** 2)
        return np.asarray((needed - np.stack(forces, axis=1)) / noise)

    def _drive(
        self,
        delay: float,
        motor_lag: float,
        servo_lag: float,
        gain: float,
        curve: float,
        reverse_efficiency: float,
        misalignment: float,
    ) -> Array:
        """Each window's force ahead and aside, and its counts up and down.

        The counts come twice: late, as the cameras show them, and on time, as the heights do.
        """
        thrust, vertical = self._lagged(THRUST, motor_lag), self._lagged(VERTICAL, motor_lag)
        force = gain * thrust * (1 + curve * (np.abs(thrust) / MOTOR_LIMIT - 1))
        force[force < 0] *= reverse_efficiency
        angle = self._lagged(TAIL, servo_lag) + misalignment
        up = np.maximum(vertical, 0.0)
        down = vertical - up
        rows = np.array([force * np.cos(angle), force * np.sin(angle), up, down])
        steps = math.floor(delay * RATE)
        late = rows.take(np.arange(-1, TICKS) - steps, axis=1, mode="clip")
        late = late[:, 1:] - (delay * RATE - steps) * np.diff(late)
        return np.asarray(np.concatenate([late, [up, down]]) @ _MEAN)


def _free(trace: Trace) -> Array:
    """Where the vehicle went further, or for the turn's row turned further, than a held one can."""
    heading = np.cumsum(trace.velocity[TURN]) / RATE
    velocity = trace.velocity[SURGE] + 1j * trace.velocity[SWAY]
    path = np.cumsum(velocity * np.exp(1j * heading)) / RATE
    near = ENDS[:, None] - WIDTH // 2 + np.arange(-_AROUND, _AROUND + 1, HOP)
    near = np.clip(near, 0, TICKS - 1)
    travelled = np.abs(path[near[:, -1]] - path[near[:, 0]]) > _FREE_TRAVEL
    turned = np.ptp(heading[near], axis=1) > _FREE_TURN
    return np.array([travelled, travelled, travelled, travelled | turned])
