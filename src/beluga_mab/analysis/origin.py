"""Which run a page or a film is about: its name and its date."""

import time
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from beluga_mab.analysis.log import RunLog
from beluga_mab.common.notes import legible
from beluga_mab.common.topics import STATUS

_CALENDAR_STAMPS = 1e9, 2.0**32


class Origin(NamedTuple):
    """`date` is such as `flown 2027-01-08 14:05 CET`. Either may be empty."""

    name: str = ""
    date: str = ""


def run_name(path: Path) -> str:
    """The name of a bag or a run's folder: the folder's, where the bag has the usual name."""
    path = path.resolve()
    if path.name == "metadata.yaml" or (path.is_file() and path.parent.name == "bag"):
        path = path.parent
    folder = path.parent if path.name == "bag" else path
    return path.stem if path.is_file() else folder.name


def origin_of(log: RunLog, path: Path) -> Origin:
    """A simulation's clock has no date, so there it is that of the bag's files, or else today's."""
    name = legible(run_name(path))
    low, high = _CALENDAR_STAMPS
    if stamp := next((s.stamp for s in log.records(STATUS) if low < s.stamp < high), None):
        return Origin(name, f"flown {date(stamp)}")
    files = [path] if path.is_file() else [*path.glob("bag/*"), *path.glob("*")]
    times = [f.stat().st_mtime for f in files if {".mcap", ".db3"} & {*f.suffixes} and f.is_file()]
    return Origin(name, f"saved {date(min(times, default=None))}")


def date(seconds: float | None = None) -> str:
    """A time since 1970, or now, to the minute in the local zone."""
    moment = datetime.fromtimestamp(time.time() if seconds is None else seconds).astimezone()
    return moment.strftime("%Y-%m-%d %H:%M %Z")
