"""Open-loop predictions from logged states, by which a model is judged."""

from collections.abc import Iterator, Sequence
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from beluga_mab.common.errors import InputError
from beluga_mab.vehicle.columns import POSE, TAIL, THRUST, VERTICAL, YAW
from beluga_mab.vehicle.dynamics import advance, follow
from beluga_mab.vehicle.identification.logs import MAX_GAP, VehicleLog
from beluga_mab.vehicle.settings import Profile

HORIZON = 2.0
"""Seconds predicted."""
SPACING = 0.5
"""Seconds between the states predicted from."""
HISTORY = 0.25
"""Seconds of past samples that give a state's velocities."""

_STEPS = 34
_DT = HORIZON / _STEPS
_WARM_UP = 17  # steps of earlier commands, which tell where lagging motors have got to

Array = NDArray[np.float64]


class Windows(NamedTuple):
    """Predictions to make. The last axis of each array counts them."""

    run: NDArray[np.intp]
    time: Array
    start: Array  # (8, n): pose and body velocities
    inputs: Array  # (steps, 3, n)
    end: Array  # (4, n): the logged pose at the horizon

    def take(self, which: Any) -> "Windows":
        """Some of the windows, chosen by any NumPy index."""
        return Windows._make(np.ascontiguousarray(part[..., which]) for part in self)


class Errors(NamedTuple):
    """Root mean square errors at the horizon."""

    xy_rms_m: float
    z_rms_m: float
    yaw_rms_rad: float


def cut_windows(runs: Sequence[VehicleLog], *, history: float = HISTORY) -> Windows:
    """A window every half second of each run, wherever its samples come without a gap."""
    parts = []
    for number, run in enumerate(runs):
        found = [_cut(number, stretch, history) for stretch in _stretches(run)]
        if not found:
            raise InputError(
                f"{run.name}: no stretch of {SPACING + HORIZON:g} s in which the time, in seconds, "
                f"rises by at most {MAX_GAP - 0.01:g} a row"
            )
        parts += found
    return Windows._make(np.concatenate(each, axis=-1) for each in zip(*parts, strict=True))


def predict(model: Profile | SimpleNamespace, windows: Windows, *, sways: bool = True) -> Array:
    """The pose at the horizon, (4, ..., n). `model` may hold columns of parameters."""
    *pose, surge, sway, heave, rate = windows.start
    motion: Any = (*pose, surge, sway if sways else 0.0, heave, rate)
    thrust, servo, vertical = windows.inputs[0]
    for step, wanted in enumerate(windows.inputs):
        thrust = follow(thrust, wanted[THRUST], model.motor_lag, _DT)
        servo = follow(servo, wanted[TAIL], model.servo_lag, _DT)
        vertical = follow(vertical, wanted[VERTICAL], model.motor_lag, _DT)
        if step >= _WARM_UP:
            motion = advance(model, motion, thrust, servo, vertical, _DT, maths=np)
    return np.array(motion[POSE])


def predict_lab(windows: Windows) -> Array:
    """The prediction of the lab's model, which has no sway."""
    return predict(Profile(), windows, sways=False)


def score(predicted: Array, windows: Windows) -> Errors:
    """How far predictions are from the log."""
    dx, dy, dz, turn = predicted - windows.end
    squares = dx * dx + dy * dy, dz * dz, np.angle(np.exp(1j * turn)) ** 2
    return Errors._make(float(np.sqrt(square.mean())) for square in squares)


def _stretches(run: VehicleLog) -> Iterator[VehicleLog]:
    steps = np.diff(run.time)
    breaks = np.flatnonzero((steps <= 0) | (steps > MAX_GAP)) + 1
    parts = (np.split(part, breaks) for part in (run.time, run.pose, run.inputs))
    for time, pose, inputs in zip(*parts, strict=True):
        first = np.searchsorted(time, time[0] + SPACING)
        if first < len(time) and time[first] + HORIZON <= time[-1]:
            yield VehicleLog(run.name, time, pose, inputs)


def _cut(number: int, run: VehicleLog, history: float) -> Windows:
    time, pose = run.time, run.pose
    now = np.searchsorted(time, np.arange(time[0] + SPACING, time[-1], SPACING))
    now = now[time[now] + HORIZON <= time[-1]]
    # Each velocity is the slope of a line through the last samples, the present one included.
    count = max(2, round(history / np.median(np.diff(time))) + 1)
    past = np.maximum(now[:, None] - np.arange(count), 0)
    ago = time[past] - time[past].mean(axis=1, keepdims=True)
    east, north, heave, rate = np.einsum("nk,nkc->cn", ago, pose[past]) / (ago * ago).sum(axis=1)
    yaw = pose[past, YAW].mean(axis=1)
    surge, sway = east * np.cos(yaw) + north * np.sin(yaw), north * np.cos(yaw) - east * np.sin(yaw)
    middles = time[now] + _DT * (np.arange(-_WARM_UP, _STEPS)[:, None] + 0.5)
    held = np.maximum(np.searchsorted(time, middles) - 1, 0)
    return Windows(
        np.full(len(now), number),
        time[now],
        np.vstack([pose[now].T, surge, sway, heave, rate]),
        run.inputs[held].transpose(0, 2, 1),
        np.array([np.interp(time[now] + HORIZON, time, column) for column in pose.T]),
    )
