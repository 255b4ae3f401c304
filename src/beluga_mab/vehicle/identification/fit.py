"""Fit a profile by least squares on its open-loop prediction errors.

Source: the prediction-error method (Ljung, System Identification, 1999), with a weak prior.
"""

import math
from types import SimpleNamespace
from typing import Any

import numpy as np
from scipy.optimize import least_squares

from beluga_mab.common.errors import InputError
from beluga_mab.vehicle.columns import POSE, PROPELLERS, XY, YAW
from beluga_mab.vehicle.identification.prediction import Array, Windows, predict
from beluga_mab.vehicle.settings import Profile

MAX_WINDOWS = 1500
"""Longer logs are thinned evenly for the fit. Errors are always scored on every window."""

# Motion shows only ratios of force to mass, so these keep the lab's values and set the scale.
_SCALES = ("thrust_gain", "tail_arm")
# Logs hold little reverse thrust and the tail drifts from day to day, so flights learn these.
_FIXED = (*_SCALES, "reverse_efficiency", "tail_misalignment")
# A first guess for each term that the lab's model lacks.
_GUESSES = {
    "thrust_curve": 0.3,
    "surge_damping": 5.0,
    "turn_drag": 5.0,
    "side_thrust": 0.7,
    "slip": 0.2,
    "heave_damping": 3.0,
    "fin_drag": 15.0,
    "yaw_damping": 0.5,
    "motor_lag": 0.15,
    "servo_lag": 0.15,
}
_NAMES = [name for name in Profile.model_fields if name not in _FIXED]
_TYPICAL_ERRORS = np.array([0.06, 0.06, 0.06, 0.15])[:, None, None]  # x, y, z and yaw
_PRIOR_WEIGHT = 1.0  # typical errors that a factor of e from the guess costs
_NUDGE = 3e-3
_AT_BOUND = 0.03  # share of a bound within which the solver stops short of it


def fit_profile(windows: Windows) -> Profile:
    """The profile that predicts the windows best. What they do not show stays near its guess."""
    if not windows.inputs[:, PROPELLERS].any():
        raise InputError("no motor runs in these logs, so they say nothing of the vehicle")
    windows = windows.take(slice(None, None, -(-len(windows.run) // MAX_WINDOWS)))
    # Single precision is ample, and its sines and cosines are several times as fast.
    origin = np.zeros_like(windows.start)
    origin[XY], origin[YAW] = windows.start[XY], math.tau * np.round(windows.start[YAW] / math.tau)
    start, end = windows.start - origin, windows.end - origin[POSE]
    single: Any = [part.astype(np.float32) for part in (start, windows.inputs, end)]
    windows = Windows(windows.run, windows.time, *single)
    lab = Profile().model_dump()
    guess = np.array([(lab | _GUESSES)[name] for name in _NAMES])
    low, high = np.array([_range(name) for name in _NAMES]).T

    def residuals(logs: Array) -> Array:
        """One row for each row of log-factors on the guess."""
        values = dict(
            zip(_NAMES, (guess * np.exp(logs)).astype(np.float32).T[:, :, None], strict=True)
        )
        predicted = predict(SimpleNamespace(**lab | values), windows)
        errors = (predicted - windows.end[:, None]) / _TYPICAL_ERRORS
        return np.hstack([*errors, _PRIOR_WEIGHT * logs])

    def jacobian(logs: Array) -> Array:
        rows = residuals(logs + _NUDGE * np.eye(len(logs) + 1, len(logs)))
        return np.asarray((rows[:-1] - rows[-1]).T / _NUDGE)

    solution = least_squares(
        lambda logs: residuals(logs[None])[0],
        np.zeros(len(guess)),
        jacobian,
        bounds=(np.log(np.maximum(low / guess, 1e-3)), np.log(high / guess)),
        loss="soft_l1",  # a knock on the wall, or a flipped heading, must not steer the fit
        f_scale=3.0,
        ftol=1e-3,
        max_nfev=40,
    )
    fitted = guess * np.exp(solution.x)
    return Profile.parse({n: float(f"{v:.4g}") for n, v in zip(_NAMES, fitted, strict=True)})


def first_guess() -> Profile:
    """The vehicle that a fit starts from."""
    return Profile.parse(_GUESSES)


def parameters_at_bounds(profile: Profile) -> list[tuple[str, float]]:
    """Each fitted parameter that ended at a bound, with that bound. A term may well vanish."""
    return [
        (name, bound)
        for name in _NAMES
        for bound in _range(name)
        if bound > 0 and abs(getattr(profile, name) / bound - 1) < _AT_BOUND
    ]


def _range(name: str) -> tuple[float, float]:
    limits = Profile.model_fields[name].metadata
    return (
        max(getattr(limit, "ge", 0.0) for limit in limits),
        min(getattr(limit, "le", np.inf) for limit in limits),
    )
