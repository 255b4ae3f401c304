"""How messages about a search are put, in the terminal, the summary and the report."""

import re
from collections.abc import Sequence

from beluga_mab.common.records import Event
from beluga_mab.common.topics import vehicle_name

MAX_NAMED_ARMS = 40
_NUMBER = re.compile(r"(?<!\w)-?\d+(\.\d+)?")


def name_arms(arms: Sequence[int]) -> str:
    """`arm 3`, or `arms 3, 4, 9`. A long list is cut short."""
    names = ", ".join(map(str, arms[:MAX_NAMED_ARMS]))
    more = f" and {len(arms) - MAX_NAMED_ARMS:,} more" if len(arms) > MAX_NAMED_ARMS else ""
    return f"arm{'s' * (len(arms) > 1)} {names}{more}"


def describe(event: Event) -> str:
    """An event's text, which begins with its vehicle's name if it has one."""
    name = vehicle_name(event.vehicle) if event.vehicle >= 0 else ""
    return event.text if event.text.startswith(name) else f"{name}: {event.text}"


def gist(text: str) -> str:
    """What repeats of a message have in common: all but its figures, unless it names arms."""
    return text if text.startswith("arm") else _NUMBER.sub("#", text)
