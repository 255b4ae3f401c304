"""Motors that are wired the wrong way round."""

from collections.abc import Iterable
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

from beluga_mab.common.records import Command


def _words(value: Any) -> Any:
    words = value.replace(",", " ").split() if isinstance(value, str) else value or ()
    return [str(word).strip().lower() for word in words] if isinstance(words, list) else words


MotorNames = Annotated[tuple[Literal["thrust", "vertical", "tail"], ...], BeforeValidator(_words)]
"""A parameter that names some of the motors, as a list or with commas."""


def reverse(command: Command, motors: Iterable[str]) -> Command:
    """The command with the opposite sign for these motors. A zero stays positive."""
    opposite: dict[str, Any] = {name: 0.0 - getattr(command, name) for name in motors}
    return command._replace(**opposite) if opposite else command
