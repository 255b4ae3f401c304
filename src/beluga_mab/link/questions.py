"""What a procedure asks of a person, be that in a terminal or on a page."""

from collections.abc import Callable
from typing import NamedTuple

from beluga_mab.link.errors import LinkError


class Question(NamedTuple):
    """`name` is a short key, and `text` is for the person. A single choice is a go-ahead."""

    name: str
    text: str
    choices: tuple[str, ...]


Ask = Callable[[Question], str]
"""Blocks until the person has chosen, and returns the choice. It may raise to abandon the work."""


def choose(ask: Ask, question: Question) -> str:
    """The person's choice. An answer that was not offered is never taken for a go-ahead."""
    if (answer := ask(question)) not in question.choices:
        raise LinkError(f"{answer!r} is not one of the answers to {question.name!r}")
    return answer
