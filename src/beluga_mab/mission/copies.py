"""Copies, in a run's folder, of the files that the run uses."""

import itertools
import os
import re
from contextlib import suppress
from pathlib import Path

from beluga_mab.bandit.policy_files import ORIGIN, is_copy, looks_around, neighbours, original_of
from beluga_mab.common.errors import InputError
from beluga_mab.common.files import read_bytes, write_atomic
from beluga_mab.common.inputs import INPUTS
from beluga_mab.common.named_files import CODE_PARAMETERS, map_files
from beluga_mab.mission.config import Config
from beluga_mab.planning.journal import JOURNAL

COPIES = "files"
MAX_COPY_BYTES = 1_000_000_000
_LONGEST_NAME = 50


def store_copies(config: Config, folder: Path) -> Config:
    """Copy the files into `folder`, and return the configuration that names them from there.

    No copy is ever replaced: a different file of the same name gets a number.
    """

    def store(key: str, path: Path) -> Path:
        if path.is_relative_to(folder / COPIES):
            return path.relative_to(folder)
        if not path.exists():  # a resumed run of format 1, which needs its tables no more
            return path
        contents = _contents(path)
        if key in CODE_PARAMETERS and looks_around(path):
            copy = _place(path, contents, folder / COPIES / key)
            if not copy.exists():
                _write(copy.parent, _surroundings(original_of(path)))
        else:
            copy = _place(path, contents, folder / COPIES)
        _write(copy, contents)
        return copy.relative_to(folder)

    return map_files(config, store)


def same_contents(path: Path, other: Path) -> bool:
    """Whether a file, or an earlier run, would give a run the same as the `other`, its copy."""
    if other.suffix == ".py":
        return is_copy(other, path)
    try:
        return path == other or _contents(path) == _contents(other)
    except InputError:
        return False


def _contents(path: Path) -> dict[str, bytes]:
    """A file's bytes, under the name "". A folder is an earlier run, of which a prior needs two."""
    of_a_run = [name for name in (INPUTS, JOURNAL) if (path / name).exists()]
    names = of_a_run if path.is_dir() else [""]
    return {name: read_bytes(path / name, max_bytes=MAX_COPY_BYTES) for name in names}


def _surroundings(policy: Path) -> dict[str, bytes]:
    """The files beside a policy that it names, and the way back to it."""
    contents = {ORIGIN: os.fsencode(policy)}
    for name in neighbours(policy):
        with suppress(InputError):  # too large or unreadable: only the original can use it
            contents[str(name)] = read_bytes(policy.parent / name, max_bytes=MAX_COPY_BYTES)
    return contents


def _write(place: Path, contents: dict[str, bytes]) -> None:
    for name, data in contents.items():
        (place / name).parent.mkdir(parents=True, exist_ok=True)
        write_atomic(place / name, data)


def _place(path: Path, contents: dict[str, bytes], copies: Path) -> Path:
    """A name like the original's that any file system takes, whatever its view of letter case."""
    name = re.sub(r"[^\w.+ -]", "_", path.name)[-_LONGEST_NAME:].strip(". ") or "file"
    stem, dot, suffix = name.partition(".")
    taken = {copy.name.casefold(): copy for copy in copies.glob("*")}
    for number in itertools.count(2):
        if name.casefold() not in taken:
            break
        if _contents(taken[name.casefold()]) == contents:
            return taken[name.casefold()]
        name = f"{stem}_{number}{dot}{suffix}"
    return copies / name
