"""Find a search in a bag, whatever its namespace, and load it."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from beluga_mab.analysis.errors import BagError
from beluga_mab.analysis.log import RunLog
from beluga_mab.analysis.serialisation import UNREADABLE, decoder, from_diagnostics
from beluga_mab.analysis.storage import (
    BagTopic,
    StoredMessage,
    find_files,
    read_splits,
    splits,
    unpacked_name,
)
from beluga_mab.common import topics
from beluga_mab.common.errors import InputError
from beluga_mab.common.files import parse_yaml, read_text
from beluga_mab.common.topics import Topic

NEEDED = (topics.ARMS, topics.STATUS, topics.SAMPLES, topics.BELIEF, topics.ODOMETRY, topics.CONFIG)
"""The topics that a whole report draws on."""

FRAMES = (topics.IMAGE, topics.COMPRESSED)

MAX_METADATA_BYTES = 20_000_000
_LISTED_FILES = re.compile(
    r"^ *relative_file_paths:(\s*\[[^\]]*\]|.*(?:\s*\n *[-#].*)*)", re.MULTILINE
)


class TopicMatch(NamedTuple):
    """Which of our topics a stored one is. An absolute topic has no namespace: None."""

    namespace: str | None
    topic: Topic
    number: int


class SearchMessage(NamedTuple):
    """A message of a search. `number` is its vehicle or camera, and `logged` is in seconds."""

    topic: Topic
    number: int
    logged: float
    data: bytes
    definition: str

    def decode(self) -> Any:
        """Its record, or rosbags' message if the topic has none. It may raise `UNREADABLE`."""
        return decoder(self.topic, self.definition)(self.data)


@cache
def locate(stored: BagTopic) -> TopicMatch | None:
    """Match a name and a type against the table of topics."""
    for topic in topics.TOPICS:
        if topic.type != stored.type:
            continue
        if topic.pattern == stored.name and topic.pattern.startswith("/"):
            return TopicMatch(None, topic, 0)
        digits = "(?P<number>[1-9][0-9]?)"
        name = topic.pattern.format(
            vehicle=topics.vehicle_name(0).replace("1", digits),
            camera=topics.camera_name(0).replace("1", digits),
        )
        if match := re.fullmatch(f"(?:(.*)/)?{name}", stored.name):
            number = int(match.groupdict().get("number", 1)) - 1
            return TopicMatch((match[1] or "").strip("/"), topic, number)
    return None


def read_all(path: Path, damage: list[str]) -> Iterator[StoredMessage]:
    """Every message of a bag, split after split. Losses are added to `damage`."""
    files = find_files(path)
    if files != [path]:
        damage += [f"{name} is missing" for name in _absent(files[0].parent)]
    return read_splits(files, damage)


def read_search(path: Path, namespace: str) -> Iterator[SearchMessage]:
    """Each message on our topics under one namespace, and on /diagnostics."""
    for stored, time, data in read_all(path, []):
        known = locate(stored)
        if known and (known.namespace == namespace or known.topic is topics.DIAGNOSTICS):
            yield SearchMessage(known.topic, known.number, time / 1e9, data, stored.definition)


def read_bag(
    path: Path | str, *, namespace: str | None = None, limit: int = -1, only: Collection[Topic] = ()
) -> RunLog:
    """The search in a bag, its run's folder or one of its files.

    `namespace` is needed only for a bag that holds several searches. With a `limit`, only
    so many of the search's messages are read. With `only`, other topics are skipped.
    """
    path = Path(path)
    logs: defaultdict[str | None, RunLog] = defaultdict(RunLog)
    readers: dict[BagTopic, Callable[[bytes], None] | None] = {}
    damage: list[str] = []
    unreadable: Counter[str] = Counter()
    reasons: dict[str, str] = {}
    for stored, _, data in read_all(path, damage):
        if stored not in readers:
            known = locate(stored)
            skipped = known and only and known.topic not in only
            readers[stored] = None if skipped else _reader(stored, logs)
        if read := readers[stored]:
            try:
                read(data)
            except UNREADABLE as error:
                unreadable[stored.name] += 1
                reasons.setdefault(stored.name, str(error).rstrip("."))
            if not (limit := limit - 1):
                break
    for name, count in unreadable.items():
        damage.append(f"{count} message(s) on {name} are unreadable ({reasons[name]})")
    searches = {name: log for name, log in logs.items() if name is not None and _is_search(log)}
    if not searches:
        held = ", ".join(sorted({stored.name for stored in readers})[:20]) or "no messages"
        raise BagError(
            f"{path}: not a bag of a search. Missing topics: {', '.join(missing(RunLog()))}. "
            + "; ".join([f"It holds {held}", *damage])
        )
    names = " and ".join(f"/{name}" for name in searches)
    if namespace is None and len(searches) > 1:
        raise BagError(f"{path}: holds searches under {names}; choose one with --namespace")
    chosen = next(iter(searches)) if namespace is None else namespace.strip("/")
    if chosen not in searches:
        raise BagError(f"{path}: no search under /{chosen}, only under {names}")
    log = searches[chosen]
    log.namespace, log.damage, log.health = chosen, damage, logs[None].health
    return log


def missing(log: RunLog) -> list[str]:
    """The names of the needed topics on which the log has nothing."""
    return [topic.name() for topic in NEEDED if not log.records(topic)]


def _is_search(log: RunLog) -> bool:
    """Any node might have a `config`; the other names and types are ours alone."""
    return any(log.records(topic) for topic in NEEDED if topic is not topics.CONFIG)


def _reader(stored: BagTopic, logs: dict[str | None, RunLog]) -> Callable[[bytes], Any] | None:
    if not (known := locate(stored)):
        return None
    namespace, topic, index = known
    log = logs[namespace]
    if topic in FRAMES:
        return lambda _: setattr(log, "frames", log.frames + 1)
    if topic.record is None and topic is not topics.DIAGNOSTICS:
        return None
    decode = decoder(topic, stored.definition)
    if topic is topics.DIAGNOSTICS:
        return lambda data: log.add_health(*from_diagnostics(decode(data)))
    return lambda data: log.add(topic, index, decode(data))


def _absent(folder: Path) -> list[str]:
    """The files that metadata.yaml lists but the folder lacks. Nothing else in it is needed."""
    try:
        text = read_text(folder / "metadata.yaml", max_bytes=MAX_METADATA_BYTES)
        listed = _LISTED_FILES.search(text)
        paths = parse_yaml(listed[1], source="") if listed else []
        names = dict.fromkeys(Path(path).name for path in paths)
    except (InputError, TypeError):
        return []
    present = set(map(unpacked_name, splits(folder)))
    return [name for name in names if unpacked_name(Path(name)) not in present]
