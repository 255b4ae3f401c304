"""The run's journal: every waypoint and sample, on disk before anything acts on it.

One JSON object a line, after a first line that gives the format. A crash can only tear the last
line, whose entry nothing has acted on yet.
"""

import io
import json
import os
from math import isfinite
from pathlib import Path
from typing import Any, NamedTuple

from beluga_mab.common.errors import InputError
from beluga_mab.common.files import read_bytes
from beluga_mab.common.records import Sample, Waypoint

JOURNAL = "journal.jsonl"
FORMAT = 1
MAX_JOURNAL_BYTES = 200_000_000
_KINDS = ("order", "sample", "mask")
_COUNTED = ("arm", "vehicle", "id", "waypoint", "wild")


class Order(NamedTuple):
    """A waypoint sent to a vehicle, `flown` seconds into the search."""

    vehicle: int
    waypoint: Waypoint
    flown: float


class Mask(NamedTuple):
    """An arm that the first release gave up. Masks now end with their cause, and are not stored."""

    arm: int


Entry = Order | Sample | Mask


def read_journal(path: Path) -> list[Entry]:
    """The whole entries of a journal; none if the file does not exist yet."""
    data = read_bytes(path, max_bytes=MAX_JOURNAL_BYTES) if path.exists() else b""
    entries: list[Entry] = []
    for number, line in enumerate(io.BytesIO(data), start=1):
        if not line.endswith(b"\n") or line.isspace():
            continue
        try:
            fields = json.loads(line)
            if number > 1 and "format" not in fields:
                entries.append(_decode(fields))
            elif fields["format"] != FORMAT:
                raise ValueError(
                    f"format {fields['format']!r} is not {FORMAT}, and needs a newer beluga_mab"
                )
        except KeyError as error:
            raise InputError(f"{path}, line {number}: has no {error}") from None
        except (ValueError, TypeError, AttributeError, OverflowError, RecursionError) as error:
            raise InputError(f"{path}, line {number}: cannot be read: {error}") from None
    return entries


def _decode(fields: dict[str, Any]) -> Entry:
    kind = fields.pop("kind")
    if kind not in _KINDS:
        raise ValueError(f"the kind {kind!r} is not one of {', '.join(_KINDS)}")
    for key, value in fields.items():
        if not (isinstance(value, int if key in _COUNTED else int | float) and isfinite(value)):
            raise ValueError(f"{key} should be a {'whole' if key in _COUNTED else 'finite'} number")
    if kind == "order":
        return Order(fields.pop("vehicle"), flown=fields.pop("flown"), waypoint=Waypoint(**fields))
    return Sample(**fields) if kind == "sample" else Mask(**fields)


def _encode(entry: Entry) -> dict[str, Any]:
    fields = {"kind": type(entry).__name__.lower(), **entry._asdict()}
    if isinstance(entry, Order):
        fields |= fields.pop("waypoint")._asdict()
    fields.pop("session", None)
    return fields


class Journal:
    """Appends to a journal, after its `earlier` entries. Without a path, nothing is kept."""

    def __init__(self, path: Path | None) -> None:
        self._path = path
        self.earlier = read_journal(path) if path else []
        if path:
            path.touch()
            os.truncate(path, path.read_bytes().rfind(b"\n") + 1)
            if not path.stat().st_size:
                self._write({"format": FORMAT})

    def append(self, entry: Entry) -> None:
        """Return once the entry would survive a power cut. Raises OSError on a full disk."""
        self._write(_encode(entry))

    def _write(self, fields: dict[str, Any]) -> None:
        if self._path:
            with self._path.open("a") as stream:
                stream.write(json.dumps(fields) + "\n")
                stream.flush()
                os.fsync(stream.fileno())
