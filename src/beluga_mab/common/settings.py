"""Settings: each parameter is declared once, with its unit, range and meaning."""

import difflib
import json
import reprlib
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any, Self, cast, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator
from pydantic.fields import FieldInfo

from beluga_mab.common.errors import InputError

MAX_MAGNITUDE = 1e30
"""No number is larger, and none that must be above 0 is smaller than its inverse."""

FILE, FILES = (Path, Path | None), tuple[Path, ...]
"""The types of a parameter that names one file, and several."""

_NUMBERS = (int, float, int | None, float | None)
_brief = reprlib.Repr()
_brief.maxstring, _brief.maxlevel = 80, 2


def param(default: Any, unit: str, meaning: str, **limits: Any) -> Any:
    """Declare a parameter. `limits` are pydantic's: ge, gt, le, lt, min_length, max_length."""
    return Field(default, description=meaning, json_schema_extra={"unit": unit}, **limits)


def section(kind: "type[Settings]", *keys: str) -> Any:
    """Declare a group of parameters. A node that needs only some of them names those `keys`."""
    return Field(kind(), json_schema_extra={"keys": [*(keys or kind.model_fields)]})


class Settings(BaseModel):
    """An immutable group of parameters that refuses unknown keys, NaN and values out of range."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, values: Any) -> Any:
        if not isinstance(values, Mapping):
            return {} if values is None else values
        checked: dict[str, Any] = {}
        for given, value in values.items():
            key = str(given).strip().lower()
            if key not in cls.model_fields:
                close = difflib.get_close_matches(key, cls.model_fields, n=1)
                known = ", ".join(cls.model_fields)
                cure = f"did you mean {close[0]!r}?" if close else f"the keys here are {known}"
                raise ValueError(f"unknown key {_brief.repr(given)}; {cure}")
            if key in checked:
                raise ValueError(f"the key {key!r} is given twice")
            annotation = cls.model_fields[key].annotation
            if isinstance(value, bool) and annotation in _NUMBERS:
                raise ValueError(f"{key} should be a number, not {str(value).lower()}")
            if annotation in FILE and value is not None:
                value = _as_path(key, value)
            elif annotation == FILES and isinstance(value, list | tuple):
                value = [_as_path(key, name) for name in value]
            checked[key] = value.strip().lower() if _is_choice(annotation, value) else value
        return checked

    @model_validator(mode="after")
    def _check_magnitudes(self) -> Self:
        for key in sorted(self.model_fields_set):
            limits = type(self).model_fields[key].metadata
            positive = any(getattr(limit, "gt", None) == 0 for limit in limits)
            for number in _numbers(getattr(self, key)):
                if abs(number) > MAX_MAGNITUDE:
                    raise ValueError(f"{key}: is larger than the limit of {MAX_MAGNITUDE:g}")
                if positive and number < 1 / MAX_MAGNITUDE:
                    raise ValueError(f"{key}: is smaller than the limit of {1 / MAX_MAGNITUDE:g}")
        return self

    @classmethod
    def declared(cls, name: str) -> Any:
        """The declaration of one parameter, for another class that takes it too."""
        return cls.model_fields[name]

    @classmethod
    @cache
    def declarations(cls) -> Mapping[str, FieldInfo]:
        """Each parameter, by its key, such as `steps` or `tank.radius`."""
        found: dict[str, FieldInfo] = {}
        for name, info in cls.model_fields.items():
            if isinstance(info.default, Settings):
                fields = type(info.default).model_fields
                found |= {f"{name}.{key}": fields[key] for key in notes_of(info)["keys"]}
            else:
                found[name] = info
        return found

    def as_json(self, **selection: Any) -> str:
        """The values, or those that `include` or `exclude` select. File names may be any bytes."""
        return json.dumps(self.model_dump(**selection), default=str)

    def values(self, kind: "type[Settings] | None" = None) -> dict[str, Any]:
        """The plain value of each parameter by its key, or of those that `kind` declares."""
        return flat(json.loads(self.as_json()), kind or type(self))

    def stated(self, kind: "type[Settings]") -> dict[str, Any]:
        """As `values`, but only those that were given, and not left to their defaults."""
        return flat(json.loads(self.as_json(exclude_unset=True)), kind)

    @classmethod
    def parse(cls, values: Mapping[str, Any], *, source: object = None) -> Self:
        """Validate `values`, or raise an `InputError` that names the key and the cure."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            first = error.errors()[0]
            key = ".".join(str(part) for part in first["loc"] if "[" not in str(part))
            text = first["msg"].removeprefix("Value error, ").removeprefix("Input ")
            if first["type"] == "string_pattern_mismatch":
                text = "should be a ROS name, such as /lab/pool_2"
            if first["type"] not in ("value_error", "missing"):
                text += f", not {_brief.repr(first['input'])}"
            raise InputError(": ".join(str(part) for part in (source, key, text) if part)) from None


def flat(tree: Mapping[str, Any], kind: type[Settings]) -> dict[str, Any]:
    """Those of a tree's values that `kind` declares, by their keys."""
    values = {}
    for key in kind.declarations():
        group, _, name = key.rpartition(".")
        if name in (branch := tree.get(group) or {} if group else tree):
            values[key] = branch[name]
    return values


def nested(values: Mapping[str, Any]) -> dict[str, Any]:
    """The tree of sections for values by their keys."""
    tree: dict[str, Any] = {}
    for key, value in values.items():
        group, _, name = key.rpartition(".")
        (tree.setdefault(group, {}) if group else tree)[name] = value
    return tree


def notes_of(info: FieldInfo) -> dict[str, Any]:
    """What a declaration holds beside pydantic's own: a parameter's unit, or a section's keys."""
    return cast(dict[str, Any], info.json_schema_extra)


def _as_path(key: str, name: Any) -> Path:
    """Unlike pydantic's conversion, this takes a name that is not UTF-8."""
    if not isinstance(name, str | Path):
        raise ValueError(f"{key} should be a file's name, not {_brief.repr(name)}; quote it")
    return Path(name)


def _numbers(value: Any) -> Iterator[float]:
    if isinstance(value, tuple):
        for item in value:
            yield from _numbers(item)
    elif isinstance(value, int | float):
        yield value


def _is_choice(annotation: Any, value: Any) -> bool:
    """Whether `value` is one of a parameter's fixed words, in any letter case."""
    words = [word for part in (annotation, *get_args(annotation)) for word in get_args(part)]
    return isinstance(value, str) and value.strip().lower() in words
