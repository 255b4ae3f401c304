"""The tables behind a search: what was made of them, and each arm's place in the field's file."""

import json
from collections.abc import Sequence
from typing import NamedTuple, Self

from beluga_mab.common.headings import split_heading


class Source(NamedTuple):
    """`places` has a list for each of `titles`, with the file's own number for each arm."""

    file: str = ""
    value: str = ""
    titles: Sequence[str] = ()
    places: Sequence[Sequence[float]] = ()
    warnings: Sequence[str] = ()
    notes: Sequence[str] = ()
    unit: str = ""
    """That of the field's values, be they a table's or a real probe's."""

    @classmethod
    def from_json(cls, text: str) -> Self:
        """The inverse of `as_json`. Text that is empty or damaged tells of no table."""
        try:
            return cls(**json.loads(text))
        except (ValueError, TypeError):
            return cls()

    def as_json(self) -> str:
        """The text for inputs.json and the bag; empty if there is nothing to tell."""
        return json.dumps(self._asdict()) if any(self) else ""

    def columns(self) -> dict[str, Sequence[float]]:
        """The places, under names such as `file_longitude`."""
        names = ("_".join(split_heading(title)[0].lower().split()) for title in self.titles)
        return {f"file_{name}": axis for name, axis in zip(names, self.places, strict=True)}

    def describe(self, arm: int) -> str:
        """Such as `lon = 10.5, lat = 60.2 in survey.csv`; empty for a field without a file."""
        pairs = zip(self.titles, self.places, strict=True)
        place = ", ".join(f"{title} = {axis[arm]:.10g}" for title, axis in pairs)
        return place and f"{place} in {self.file}"
