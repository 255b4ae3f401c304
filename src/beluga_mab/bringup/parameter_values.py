"""Settings as the values of ROS parameters, which have no null, mapping or nested list."""

import json
from array import array
from contextlib import suppress
from typing import Any

from beluga_mab.mission.arguments import parse_value

_JSON = '"', "[", "{"


def to_ros(value: Any) -> Any:
    """A value as it is, if `from_ros` would give it back, or else as JSON text."""
    items = value if isinstance(value, list) else [value]
    return value if items and all(map(_is_plain, items)) else json.dumps(value)


def from_ros(key: str, value: Any) -> Any:
    """A parameter's value for the settings. Text that is not JSON is read as a launch argument."""
    if not isinstance(value, str):
        return list(value) if isinstance(value, array) else value
    with suppress(ValueError, RecursionError):
        if value.startswith(_JSON):
            return json.loads(value)
    return parse_value(key, value)


def _is_plain(value: Any) -> bool:
    if isinstance(value, str):
        text = value.strip().lower()
        return (
            text not in ("", "null", "none") and not text.startswith(_JSON) and value.isprintable()
        )
    return isinstance(value, int | float)
