"""Brings a configuration that an earlier release stored up to the present format."""

from typing import Any

from beluga_mab.common.share import SHARE


def migrate(values: dict[str, Any]) -> dict[str, Any]:
    """The same search in format 3. A file that states no format is taken as it is."""
    if str(values.get("format")) == "1":
        values = _with_exact_cameras(values) | {"format": 2}
    if str(values.get("format")) == "2":
        values = _without_ignored_correlation(values) | {"format": 3}
    return values


def _with_exact_cameras(values: dict[str, Any]) -> dict[str, Any]:
    """In format 1, a simulation that named no cameras had the tilted ones.

    Every camera was exactly as calibrated, and had no delay.
    """
    tracker, world = (values.get(section) or {} for section in ("tracker", "world"))
    if values.get("backend") == "tank" or not (
        isinstance(tracker, dict) and isinstance(world, dict)
    ):
        return values
    tilted = sorted(map(str, (SHARE / "config" / "cameras").glob("camera*.yaml")))
    return values | {
        "tracker": tracker | {"cameras": tracker.get("cameras") or tilted},
        "world": {"camera_error": 0.0, "camera_delay": 0.0} | world,
    }


def _without_ignored_correlation(values: dict[str, Any]) -> dict[str, Any]:
    """Up to format 2, a belief that was learnt ignored the file's length scale and kernel.

    Every file held them, so their defaults are not taken as the user's choice either.
    """
    defaults = ("length_scale", 5.0), ("kernel", "exponential")
    values = {key: value for key, value in values.items() if (key, value) not in defaults}
    untold = any(values.get(key, 0) is None for key in ("noise_sd", "prior_mean", "prior_sd"))
    if not (untold or str(values.get("policy", "adaptive_ucl")).lower() == "adaptive_ucl"):
        return values
    return {key: value for key, value in values.items() if key not in ("length_scale", "kernel")}
