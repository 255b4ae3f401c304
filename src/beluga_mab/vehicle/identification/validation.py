"""Whether logs can give a true profile. A model that fits a wrong log still scores well."""

import math
from collections.abc import Sequence

import numpy as np

from beluga_mab.common.errors import InputError
from beluga_mab.vehicle.columns import POSE, TAIL, THRUST, VERTICAL, YAW, X, Z
from beluga_mab.vehicle.identification.fit import first_guess, parameters_at_bounds
from beluga_mab.vehicle.identification.logs import VehicleLog, travel_against_heading
from beluga_mab.vehicle.identification.prediction import (
    HORIZON,
    SPACING,
    Array,
    Windows,
    predict,
    score,
)
from beluga_mab.vehicle.settings import Profile

_LEAST_EFFORT = 25.0  # counts that move the vehicle
_LEAST_SECONDS = 1.5  # of each motion
_REVERSED_GAIN = -0.15  # share of the expected effect, the wrong way
_REVERSED_SDS = 3.5
_COASTING = 0.5  # s for which any hull keeps its speed
_ASKEW, _ACROSS = math.radians(30), math.radians(55)
_LEAST_AGREEMENT = 0.25
_UNEXPLAINED = 0.75  # of the error that is left without the commands

_REVERSALS = {
    "thrust": "positive thrust drives the vehicle backwards: the motor is reversed, or yaw is "
    "180° off",
    "servo": "a positive servo turns the vehicle anticlockwise: the tail is reversed, or the "
    "frame is mirrored",
    "vertical": "a positive vertical command lowers z: the motor is reversed, or z is a depth and "
    "should be headed `depth`",
}


def check_runs(runs: Sequence[VehicleLog], windows: Windows) -> None:
    """Refuse logs in which a motor or the heading goes the wrong way, as in no profile."""
    for run in runs:
        agreement = travel_against_heading(run)
        if agreement is not None and (
            abs(agreement) < _LEAST_AGREEMENT or abs(np.angle(agreement)) / 2 > _ACROSS
        ):
            raise InputError(
                f"{run.name}: the vehicle does not travel along its heading; yaw is anticlockwise "
                "from +x, so head a compass's column `heading (deg from north)`, with x east and "
                "y north; or say where the axes point, as in `x (NED)` or `x (m north)`"
            )
    groups = [(run.name, windows.run == number) for number, run in enumerate(runs)]
    groups += [("these logs", windows.run >= 0)] * (len(runs) > 1)
    responses = _responses(windows)
    for name, rows in groups:
        wrong = [motor for motor, terms in responses.items() if _is_reversed(terms[:, rows])]
        if "thrust" in wrong:  # which alone turns the vehicle the wrong way too
            wrong = [motor for motor in wrong if motor != "servo"]
        if wrong:
            found = "; and ".join(_REVERSALS[motor] for motor in wrong)
            raise InputError(f"{name}: {found}. Put that right, or change the column's sign")


def doubts(runs: Sequence[VehicleLog], windows: Windows, profile: Profile) -> list[str]:
    """A sentence for each reason not to trust the profile that was fitted to these windows."""
    found = []
    if unseen := _unexercised(windows):
        found.append(f"The logs show too little {'; too little '.join(unseen)}.")
    for name, bound in parameters_at_bounds(profile):
        found.append(
            f"{name} ended at its bound of {bound:g}, so the logs ask for what the model cannot "
            "give; check their units, signs and timing."
        )
    for run in runs:
        agreement = travel_against_heading(run)
        if agreement is not None and abs(askew := np.angle(agreement) / 2) > _ASKEW:
            found.append(
                f"{run.name}: the vehicle travels {abs(math.degrees(askew)):.0f}° off its heading; "
                "check where yaw is measured from."
            )
    return found if unseen else found + _unexplained(windows, profile)


def _responses(windows: Windows) -> dict[str, Array]:
    """For each motor, rows of: the motion, the effect expected of the motor, and other causes."""
    guess = first_guess()
    expected = predict(guess, windows)
    heading = np.exp(-0.5j * (windows.start[YAW] + windows.end[YAW]))

    def moved(end: Array) -> Array:
        """The change of pose, with x along the hull."""
        x, y, z, yaw = end - windows.start[POSE]
        step = (x + 1j * y) * heading
        return np.array([step.real, step.imag, z, yaw])

    def without(motor: int) -> Array:
        inputs = windows.inputs.copy()
        inputs[:, motor] = 0.0
        return moved(predict(guess, windows._replace(inputs=inputs)))

    motion, whole = moved(windows.end), moved(expected)
    by_tail, by_vertical = whole - without(TAIL), whole - without(VERTICAL)
    _, _, z, _, surge, _, heave, rate = windows.start
    level, spin = np.ones_like(z), by_vertical[YAW]
    # Thrust is judged straight ahead: along a wrong path, the model would say little about it.
    push = windows.inputs[:, THRUST] * np.cos(windows.inputs[:, TAIL])
    push = push[-round(len(push) * HORIZON / (HORIZON + 1)) :].mean(axis=0) * guess.thrust_gain
    ahead = push * HORIZON**2 / (4 * guess.surge_mass)
    return {
        "thrust": np.array([motion[X] - _COASTING * surge, ahead]),
        "servo": np.array([motion[YAW], by_tail[YAW], rate, spin, level]),
        "vertical": np.array([motion[Z], by_vertical[Z], heave, z, level]),
    }


def _is_reversed(terms: Array) -> bool:
    """Regress the motion on the expected effect, once the other causes are taken out of both."""
    motion, effect, *causes = terms
    both, others = np.transpose([motion, effect]), np.reshape(causes, (len(causes), len(motion))).T
    motion, effect = (both - others @ np.linalg.lstsq(others, both, rcond=None)[0]).T
    spare = len(motion) - len(terms)
    if spare < 5 or np.sqrt(np.mean(effect**2)) < 0.005:
        return False
    gain = motion @ effect / (effect @ effect)
    overlap = HORIZON / SPACING  # so many windows share each moment
    variance = overlap * np.sum((motion - gain * effect) ** 2) / spare / (effect @ effect)
    return bool(gain < min(_REVERSED_GAIN, -_REVERSED_SDS * math.sqrt(variance)))


def _unexercised(windows: Windows) -> list[str]:
    thrust, servo, vertical = windows.inputs.transpose(1, 0, 2)
    side = np.abs(thrust * np.sin(servo))
    efforts = {
        "forward thrust, so the drag along the hull is a guess": thrust,
        "starting and stopping, so surge_mass is a guess": np.ptp(thrust, axis=0)[None] / 2,
        "turning, so the yaw and sway terms are guesses": 2 * side,
        "climbing, so up_gain and spin_up are guesses": vertical,
        "diving, so down_gain and spin_down are guesses": -vertical,
    }
    return [
        name
        for name, effort in efforts.items()
        if SPACING * (effort >= _LEAST_EFFORT).mean(axis=0).sum() < _LEAST_SECONDS
    ]


def _unexplained(windows: Windows, profile: Profile) -> list[str]:
    """Motions that the profile predicts nearly as well with every motor off."""
    idle = windows._replace(inputs=0 * windows.inputs)
    errors = (score(predict(profile, each), windows) for each in (windows, idle))
    return [
        f"The commands explain little of the {name}; check that its columns are live, and in "
        "step with the commands."
        for name, fitted, plain in zip(("position", "height", "heading"), *errors, strict=True)
        if fitted >= _UNEXPLAINED * plain
    ]
