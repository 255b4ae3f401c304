"""A study's folder: whose it is, and what an earlier version left there."""

import hashlib
import itertools
import json
from collections.abc import Sequence
from pathlib import Path

from beluga_mab.common.errors import InputError
from beluga_mab.common.files import write_atomic
from beluga_mab.common.notes import Notes, counted
from beluga_mab.study.keys import settings_key
from beluga_mab.study.problem import Problem

_DIGEST_PREFIX = "51811834"
_OUTPUTS = (
    *("report.html", "results.csv", "curves.csv", "trials.csv", "differences.csv"),
    *("calibration.csv", "figures", "tables"),
)


def claim(folder: Path, names: list[str], problems: Sequence[Problem], notes: Notes) -> None:
    """Make the folder this study's, unless it holds results that the study would replace."""
    keys = [settings_key(problem) for problem in problems]
    digest = hashlib.sha256((_DIGEST_PREFIX + "".join(keys)).encode()).hexdigest()
    content = json.dumps({"format": 1, "studies": names, "digest": digest}) + "\n"
    marker = folder / "study.json"
    if marker.exists():
        if marker.read_bytes() != content.encode():
            raise InputError(
                f"{folder} holds another study, or this one with other settings or by another "
                "version; choose a new folder"
            )
        _set_aside(folder, set(keys), {problem.key() for problem in problems}, notes)
    elif taken := [name for name in (*_OUTPUTS, "cells") if (folder / name).exists()]:
        raise InputError(f"{folder} already holds {taken[0]}; choose a new folder")
    folder.mkdir(parents=True, exist_ok=True)
    write_atomic(marker, content)
    for name in ("cells", "figures"):
        (folder / name).mkdir(exist_ok=True)


def _set_aside(folder: Path, settings: set[str], current: set[str], notes: Notes) -> None:
    """Keep the cells that this version would run differently, and all that was made of them."""
    stored = folder.glob("cells/*.npz")
    stale = [p for p in stored if p.stem.split("-")[0] in settings and p.stem not in current]
    if not stale:
        return
    numbered = (folder / f"earlier_{number}" for number in itertools.count(1))
    earlier = next(path for path in numbered if not path.exists())
    (earlier / "cells").mkdir(parents=True)
    for path in (*(folder / name for name in _OUTPUTS), *stale):
        if path.exists():
            path.rename(earlier / path.relative_to(folder))
    notes.warnings.append(
        f"{counted(len(stale), 'cell')} had to be run again, since the stored results are not "
        f"those that would be given now. The earlier ones are kept in {earlier.name}/."
    )
