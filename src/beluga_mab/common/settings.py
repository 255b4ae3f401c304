"""Settings: each parameter is declared once, with its unit, range and meaning."""

import difflib
from collections.abc import Mapping
from typing import Any, Self, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from beluga_mab.common.errors import InputError

_NUMBERS = (int, float, int | None, float | None)


def param(default: Any, unit: str, meaning: str, **limits: Any) -> Any:
    """Declare a parameter. `limits` are pydantic's: ge, gt, le, lt, min_length, max_length."""
    return Field(default, description=meaning, json_schema_extra={"unit": unit}, **limits)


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
                raise ValueError(f"unknown key {given!r}; {cure}")
            if key in checked:
                raise ValueError(f"the key {key!r} is given twice")
            annotation = cls.model_fields[key].annotation
            if isinstance(value, bool) and annotation in _NUMBERS:
                raise ValueError(f"{key} should be a number, not {str(value).lower()}")
            checked[key] = value.strip().lower() if _is_choice(annotation, value) else value
        return checked

    @classmethod
    def parse(cls, values: Mapping[str, Any], *, source: object = None) -> Self:
        """Validate `values`, or raise an `InputError` that names the key and the cure."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            first = error.errors()[0]
            key = ".".join(str(part) for part in first["loc"] if "[" not in str(part))
            text = first["msg"].removeprefix("Value error, ").removeprefix("Input ")
            if first["type"] not in ("value_error", "missing"):
                text += f", not {first['input']!r}"
            raise InputError(": ".join(str(part) for part in (source, key, text) if part)) from None


def _is_choice(annotation: Any, value: Any) -> bool:
    """Whether `value` is one of a parameter's fixed words, in any letter case."""
    words = [word for part in (annotation, *get_args(annotation)) for word in get_args(part)]
    return isinstance(value, str) and value.strip().lower() in words
