"""The first day, guided: the steps that the page can begin, and how far they have got."""

import json
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any, Literal

from beluga_mab.common.errors import BelugaError, InputError
from beluga_mab.console.board_steps import BoardSteps, Hands
from beluga_mab.console.camera_steps import CameraSteps, require_cameras
from beluga_mab.console.frames import Frames
from beluga_mab.console.job import Job
from beluga_mab.console.requests import Action
from beluga_mab.mission.lab import Lab

PORTS = Path("/dev/serial/by-id")


class Guide:
    """`actions` are the page's requests. `leave` ends the bench's launch."""

    def __init__(
        self, lab: Lab, frames: Frames, *, scratch: Path, hands: Hands, leave: Callable[[], None]
    ) -> None:
        self.lab, self.job, self._leave = lab, Job(), leave
        boards = BoardSteps(lab, self.job, scratch=scratch, hands=hands)
        cameras = CameraSteps(lab, self.job, frames)
        steps: list[Action] = [boards.tank, boards.board, boards.motors, boards.pressure]
        steps += [cameras.frames, cameras.survey, cameras.colour, cameras.coverage, self.fit]
        self.actions: dict[str, Action] = {
            **{step.__name__: self._as_step(step.__name__, step) for step in steps},
            "lens": self._as_step("frames", cameras.lens),
            "marks": cameras.marks,
            "answer": self.job.answer,
            "cancel": lambda: self.job.stop.set(),
            "launch": self.launch,
        }
        self._tank = self._read_tank()

    def section(self) -> str:
        """All that the page shows of the guide, as JSON."""
        job = {"step": self.job.step, "question": self.job.question, "latched": self.job.latched}
        return json.dumps(self.lab.notes | job | {"tank": self._tank, "file": str(self.lab.file)})

    def launch(self, stage: Literal["drive", "search", ""]) -> None:
        """Leave the bench for the drive or the first search, or else finish."""
        with self.job.running(stage):
            if stage:
                self.job.require_released()
                require_cameras(self.lab)
                if {"motors", "pressure"} - self.lab.notes["steps"].keys():
                    raise InputError("check the motors and calibrate the pressure first")
            self.lab.note(next=stage)
            self._leave()

    def fit(self) -> None:
        """Fit the vehicle's model to the drive, and then all cameras. What is better is kept."""
        lab, command = self.lab, self.job.command
        if (drive := lab.notes["steps"].get("drive", {"grade": "poor"}))["grade"] == "poor":
            raise InputError("drive the whole pattern first")
        run, out, profile = lab.files / drive["run"], lab.fresh("fit"), []
        model = command("identify", run, "--out", out)
        text = "The model that was fitted cannot be trusted, so the earlier one stays."
        if model["trusted"]:
            profile = ["--profile", out / "profile.yaml"]
            lab.change({"profile": profile[1]})
            fitted, assumed = (100 * model[name]["xy_rms_m"] for name in ("fitted", "lab"))
            text = (
                f"On this drive the fitted model foresees the vehicle's place, 2 s ahead, to "
                f"{fitted:.1f} cm, and the default one to {assumed:.1f} cm."
            )
        refined = command("calibrate", "refine", run, "--out", out, *profile)
        if refined["improved"]:
            lab.change({"tracker.cameras": [Path(each["file"]) for each in refined["cameras"]]})
        lab.conclude(
            "fit",
            f"{text} {refined['verdict']}" + " lab.yaml now names them." * refined["improved"],
            "good" if model["trusted"] and refined["improved"] else "usable",
            warnings=model["warnings"] + refined["warnings"],
            picture=f"{out.name}/prediction.png",
            **{key: refined[key] for key in ("before_m", "after_m")},
        )

    def _as_step(self, name: str, step: Action) -> Action:
        """One step runs at a time. A failure stays in view, and takes no earlier result away."""

        @wraps(step)
        def run(*args: Any, **arguments: Any) -> None:
            with self.job.running(name):
                self.lab.note(failed=None)
                try:
                    step(*args, **arguments)
                except (BelugaError, OSError) as error:
                    text = str(error).replace(f"{self.lab.files}/", "")
                    self.lab.note(failed={"step": name, "text": text})
                self._tank = self._read_tank()

        return run

    def _read_tank(self) -> dict[str, Any]:
        config = self.lab.config()
        found = sorted(map(str, PORTS.glob("*")))
        return config.tank.model_dump() | {"ports": ", ".join(config.port), "found": found}
