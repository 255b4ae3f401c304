"""The studies that run by name. Importing this loads none of them."""

import difflib
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from beluga_mab.common.errors import InputError

if TYPE_CHECKING:
    from beluga_mab.study.study import Study

THESIS = ("fields", "height_step", "line", "tank", "sweep", "gross_overestimate", "robot")
QUESTIONS = ("planners", "frontier", "overestimate", "team")
NAMES = ("thesis", *THESIS, *QUESTIONS)


def find(name: str) -> "list[Study]":
    """The studies that a name or a YAML file stands for."""
    word = name.lower().replace("-", "_").replace(" ", "_")
    if word in NAMES:
        module = import_module(f"beluga_mab.study.{'questions' if word in QUESTIONS else 'thesis'}")
        return [getattr(module, part)() for part in (THESIS if word == "thesis" else [word])]
    if not Path(name).exists():
        close = [known for known in NAMES if known.startswith(word)]
        close += difflib.get_close_matches(word, NAMES, n=1)
        cure = f"did you mean {close[0]!r}?" if close else f"the names are {', '.join(NAMES)}"
        raise InputError(f"{name!r} is neither a file nor a study; {cure}")
    from beluga_mab.common.files import read_yaml

    read_yaml(Path(name))  # a file past a limit is refused before the long imports
    from beluga_mab.study.study import read_study

    return [read_study(Path(name))]
