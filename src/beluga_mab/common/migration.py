"""Brings a configuration that an earlier release stored up to the present format."""

from typing import Any

from beluga_mab.common.share import SHARE


def migrate(values: dict[str, Any]) -> dict[str, Any]:
    """The same search in format 2. A file that states no format is taken as it is.

    In format 1, a simulation that named no cameras had the tilted ones, and every camera was
    exactly as calibrated and had no delay.
    """
    if str(values.get("format")) != "1":
        return values
    values = values | {"format": 2}
    tracker, world = (values.get(section) or {} for section in ("tracker", "world"))
    if values.get("backend") != "tank" and isinstance(tracker, dict) and isinstance(world, dict):
        tilted = sorted(map(str, (SHARE / "config" / "cameras").glob("camera*.yaml")))
        values["tracker"] = tracker | {"cameras": tracker.get("cameras") or tilted}
        values["world"] = {"camera_error": 0.0, "camera_delay": 0.0} | world
    return values
