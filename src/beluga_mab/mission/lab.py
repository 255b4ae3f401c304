"""The folder that `setup` writes: lab.yaml, and under setup/ all that it was made from."""

import itertools
import json
import shutil
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from beluga_mab.common.errors import InputError
from beluga_mab.common.files import absolute_path, dump_yaml, edited_yaml, write_atomic
from beluga_mab.common.tank import Tank
from beluga_mab.mission.arguments import load_config
from beluga_mab.mission.config import Config

_HEADING = "# This tank, as `setup` found it. Fly it with: ./run search config:=THIS_FILE\n"
_SHOWN = (".png", ".html", ".csv")


class Lab:
    """`notes` say how far the work has got, and last from one launch to the next."""

    def __init__(self, folder: Path) -> None:
        self.file, self.files = folder / "lab.yaml", folder / "setup"
        self._notes_file = self.files / "progress.json"
        self._lock = threading.Lock()
        self.notes: dict[str, Any] = {"format": 1, "steps": {}, "cameras": 0, "marks": []}
        self.notes |= {"clicks": {}, "fits": {}}
        if self._notes_file.exists():
            try:
                self.notes |= json.loads(self._notes_file.read_bytes())
            except (ValueError, TypeError):
                raise InputError(f"{self._notes_file}: is damaged; remove it") from None

    def prepare(self, *, rehearse: bool, seed: int = 0) -> None:
        """Begin a lab in a new or empty folder. Of a lab.yaml from elsewhere, keep a copy."""
        folder = self.file.parent
        if not self.file.exists():
            if folder.exists() and any(folder.iterdir()):
                raise InputError(f"{folder} has no lab.yaml and is not empty; name a new folder")
            folder.mkdir(parents=True, exist_ok=True)
            self._begin(rehearse=rehearse, seed=seed)
        elif rehearse and self.config().backend == "tank":
            raise InputError(f"{self.file} is of a real tank; rehearse in another folder")
        elif not self._notes_file.exists():
            if not rehearse and self.config().backend != "tank":
                raise InputError(f"{self.file}: add the line `backend: tank`, or use --rehearse")
            self.note()
            shutil.copyfile(self.file, self.files / "lab.original.yaml")

    def _begin(self, *, rehearse: bool, seed: int) -> None:
        values: dict[str, Any] = {"backend": "tank", "port": ["/dev/ttyACM0"]}
        if rehearse:
            from numpy.random import default_rng

            from beluga_mab.sim.rehearsal import rehearsal

            settings, self.notes["marks"] = rehearsal(self.file.parent, Tank(), default_rng(seed))
            values = {"backend": "sim", **settings}
        self.note()
        write_atomic(self.file, _HEADING + dump_yaml(values))

    def config(self, *arguments: str) -> Config:
        """The lab's configuration, with any `name:=value` arguments."""
        return load_config([f"config:={self.file}", *arguments])

    def change(self, values: Mapping[str, Any]) -> None:
        """Set keys such as `tank.radius`, unless that spoils the file. None removes a key."""

        def edit(content: Any) -> None:
            for key, value in values.items():
                section, (group, dot, name) = content, key.partition(".")
                if dot and key not in content:
                    section = content[group] = content.get(group) or {}
                    key = name
                section[key] = self._plain(value)
                if value is None:
                    del section[key]

        trial = self.file.with_name(".lab.trial.yaml")
        try:
            write_atomic(trial, edited_yaml(self.file, edit))
            load_config([f"config:={trial}"])
            trial.replace(self.file)
        finally:
            trial.unlink(missing_ok=True)

    def note(self, **notes: Any) -> None:
        """Add to the notes, and save them."""
        with self._lock:
            self.notes = self.notes | notes
            self.write(self._notes_file.name, json.dumps(self.notes))

    def conclude(self, step: str, text: str, grade: str = "good", **details: Any) -> None:
        """Note how a step came out. `grade` is good, usable or poor."""
        self.note(steps=self.notes["steps"] | {step: {"text": text, "grade": grade, **details}})

    def forget(self, *steps: str) -> None:
        """Have these steps done again, since what they rested on has changed."""
        self.note(steps={step: it for step, it in self.notes["steps"].items() if step not in steps})

    def write(self, name: str, content: str | bytes) -> Path:
        """Save one of the lab's files."""
        (path := self.files / name).parent.mkdir(parents=True, exist_ok=True)
        write_atomic(path, content)
        return path

    def fresh(self, stem: str, suffix: str = "") -> Path:
        """A numbered name that nothing has yet."""
        names = (self.files / f"{stem}_{number}{suffix}" for number in itertools.count(1))
        return next(name for name in names if not name.exists())

    def find_file(self, name: str) -> Path | None:
        """A picture, table or report among the lab's files, and never one outside them."""
        path = absolute_path("".join(filter(str.isprintable, f"./{name}")), self.files)
        inside = path.is_relative_to(self.files.resolve())
        return path if inside and path.suffix in _SHOWN and path.is_file() else None

    def _plain(self, value: Any) -> Any:
        """File names are counted from the lab's folder, so that it can be moved."""
        if isinstance(value, list | tuple):
            return [*map(self._plain, value)]
        return str(value.relative_to(self.file.parent)) if isinstance(value, Path) else value
