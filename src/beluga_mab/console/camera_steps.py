"""The guide's steps with the cameras: frames, lenses, the survey, the colour and the coverage."""

import re
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from beluga_mab.common.errors import InputError
from beluga_mab.common.files import dump_yaml
from beluga_mab.common.notes import counted
from beluga_mab.common.topics import camera_name
from beluga_mab.common.wording import name_arms
from beluga_mab.console.frames import Frames
from beluga_mab.console.job import Job
from beluga_mab.mission.lab import Lab
from beluga_mab.perception.camera_files import read_lens
from beluga_mab.perception.images import encode_image
from beluga_mab.perception.settings import MAX_CAMERAS
from beluga_mab.perception.survey import MIN_POINTS

MAX_MARKS = 500
INFO_WITHIN_S = 2.5

CameraIndex = Annotated[int, Field(ge=0, lt=MAX_CAMERAS)]
Marks = Annotated[
    list[tuple[float | None, float | None, float | None]], Field(max_length=MAX_MARKS)
]
Clicks = dict[CameraIndex, dict[Annotated[int, Field(ge=0, lt=MAX_MARKS)], tuple[float, float]]]
"""For each camera, the pixel of each mark that has been clicked."""

_AFTER_THE_SURVEY = "coverage", "drive", "fit", "search"
_GRADES = ("poor", "usable", "good")


class CameraSteps:
    """Each saves what the page gives it as a file, and runs the command that reads such files."""

    def __init__(self, lab: Lab, job: Job, frames: Frames) -> None:
        self._lab, self._job, self._frames = lab, job, frames

    def frames(self) -> None:
        """Save a frame of each camera, and the lens that its driver states."""
        present, config = self._frames.present, self._lab.config()
        if missing := set(range(max(present, default=0) + 1)) - set(present):
            topic = f"{config.root}/{camera_name(min(missing))}/image_raw"
            raise InputError(f"nothing publishes {topic}; start that camera's driver")
        for camera in present:
            self._lab.write(_frame(camera), encode_image(self._frames.grab(camera)))
        deadline = time.monotonic() + INFO_WITHIN_S
        while set(present) - self._frames.infos.keys() and time.monotonic() < deadline:
            self._job.pause(0.1)
        for camera in present:
            info = self._frames.infos.get(camera)
            if info and info.k[0] and not (self._lab.files / _given_lens(camera)).exists():
                self._store_lens(
                    camera, _stated_lens(camera), dump_yaml(_calibration(info)).encode()
                )
        self._lab.note(cameras=len(present), grabbed=time.time())
        self._judge_frames()

    def lens(self, camera: CameraIndex, content: list[Annotated[int, Field(ge=0, le=255)]]) -> None:
        """Take a camera's lens from a calibration file, in place of its driver's."""
        trial = self._lab.write("the chosen file", bytes(content))
        try:
            read_lens(trial)
        finally:
            trial.unlink()
        self._store_lens(camera, _given_lens(camera), bytes(content))
        self._judge_frames()

    def marks(self, marks: Marks, clicks: Clicks) -> None:
        """Keep what has been typed and clicked."""
        self._lab.note(marks=marks, clicks={str(camera): clicks[camera] for camera in clicks})

    def survey(self, camera: CameraIndex, marks: Marks, clicks: Clicks) -> None:
        """Fit one camera's pose to the marks that have been clicked in its frame."""
        self.marks(marks, clicks)
        lab, name, pixels = self._lab, camera_name(camera), clicks.get(camera, {})
        if not (lens := self._lens(camera)):
            raise InputError(f"{name} has no lens yet; see the step before")
        if len(pixels) < MIN_POINTS:
            raise InputError(
                f"{name} has {counted(len(pixels), 'mark')} clicked; click six or more"
            )
        rows = [["u", "v", "x", "y", "z"]]
        for mark, pixel in pixels.items():
            if mark >= len(marks) or None in marks[mark]:
                raise InputError(f"mark {mark + 1} has been clicked, but lacks its x, y or z")
            rows.append([*map(str, (*pixel, *marks[mark]))])
        table = lab.write(f"surveys/{name}.csv", "".join(",".join(row) + "\n" for row in rows))
        level = lab.config().tank.water_level
        options = "--intrinsics", lens, "--survey", table, "--water-level", level
        out = lab.fresh(f"cameras/{name}", ".yaml")
        found = self._job.command("calibrate", "cameras", *options, "--out", out)
        verdict = _naming_marks(found["verdict"], [*pixels])
        fit = {"grade": found["grade"], "verdict": verdict, "file": out.name}
        fit["points"] = dict(zip(pixels, found["points"], strict=True))
        lab.note(fits=lab.notes["fits"] | {str(camera): fit})
        self._judge_surveys()

    def colour(self, camera: CameraIndex, u: int, v: int) -> None:
        """Learn the hull's colour from a pixel on it."""
        lab, file = self._lab, self._lab.files / "colour.yaml"
        if str(camera) not in lab.notes["fits"]:
            raise InputError(f"survey {camera_name(camera)} first")
        tank = lab.config().tank
        options = "--camera", self._camera(camera), "--pixel", u, v, "--radius", tank.radius
        frame = lab.files / _frame(camera)
        found = self._job.command("calibrate", "colour", frame, *options, "--out", file)
        lab.change({"tracker.colour": file})
        text = f"The hue is {found['hue']:g}°, which finds {counted(found['hulls'], 'hull')} here."
        lab.conclude("colour", text)

    def coverage(self) -> None:
        """Draw what the cameras see, and name the arms that they do not."""
        lab = self._lab
        require_cameras(lab)
        picture = lab.fresh("coverage", ".png")
        found = self._job.command("coverage", f"config:={lab.file}", "--out", picture)
        text = f"The cameras can follow a vehicle to all {found['arms']} arms."
        if unseen := [each["arm"] for each in found["left_out"]]:
            text = f"Of {found['arms']} arms, no camera sees {name_arms(unseen)}."
        lab.conclude("coverage", text, "usable" if unseen else "good", picture=picture.name)

    def _camera(self, camera: int) -> Path:
        return Path(self._lab.files, "cameras", self._lab.notes["fits"][str(camera)]["file"])

    def _lens(self, camera: int) -> Path | None:
        files = (self._lab.files / name for name in (_given_lens(camera), _stated_lens(camera)))
        return next((file for file in files if file.exists()), None)

    def _store_lens(self, camera: int, name: str, content: bytes) -> None:
        if (earlier := self._lens(camera)) and earlier.read_bytes() != content:
            reopen_survey(self._lab, [camera], f"The lens of {camera_name(camera)} has changed")
        self._lab.write(name, content)

    def _judge_frames(self) -> None:
        count = self._lab.notes["cameras"]
        text, grade = f"There is a frame and a lens for {counted(count, 'camera')}.", "good"
        if lacking := [camera_name(n) for n in range(count) if not self._lens(n)]:
            text = f"No driver states the lens of {', '.join(lacking)}; choose a calibration file."
            grade = "poor"
        warnings = []
        if count < (known := len(self._lab.config().tracker.cameras)):
            warnings.append(
                f"lab.yaml names {known} cameras. Start the others' drivers and grab frames again, "
                "or the next fit will leave them out."
            )
            grade = min(grade, "usable", key=_GRADES.index)
        self._lab.conclude("frames", text, grade, warnings=warnings)

    def _judge_surveys(self) -> None:
        """The lab's file names the cameras only once all of them can be used."""
        lab, cameras = self._lab, range(self._lab.notes["cameras"])
        grades = [lab.notes["fits"].get(str(n), {"grade": "poor"})["grade"] for n in cameras]
        if left := [camera_name(n) for n in cameras if grades[n] == "poor"]:
            lab.conclude("survey", f"Still to do: {', '.join(left)}.", "begun")
            return
        lab.change({"tracker.cameras": [*map(self._camera, cameras)]})
        lab.forget(*_AFTER_THE_SURVEY)
        lab.conclude("survey", "Every camera has a pose.", min(grades, key=_GRADES.index))


def reopen_survey(lab: Lab, cameras: Iterable[int], cause: str) -> None:
    """Take back the poses of these cameras, and all that rests on them. The clicks stay."""
    outdated, fits = {*map(str, cameras)}, lab.notes["fits"]
    if outdated & fits.keys():
        lab.note(fits={camera: fits[camera] for camera in fits.keys() - outdated})
        lab.forget(*_AFTER_THE_SURVEY)
        lab.conclude("survey", f"{cause}, so fit again. Your clicks have been kept.", "begun")


def require_cameras(lab: Lab) -> None:
    """Refuse a step that needs the survey."""
    unfinished = lab.notes["steps"].get("survey", {}).get("grade") == "begun"
    if unfinished or not lab.config().tracker.cameras:
        raise InputError("survey every camera first")


def _naming_marks(verdict: str, marks: list[int]) -> str:
    """The command counts the rows of one camera's table, and the page the marks of all."""

    def renumber(match: re.Match[str]) -> str:
        numbers = (str(marks[int(row) - 1] + 1) for row in match[2].split(", "))
        return f"mark{match[1]} {', '.join(numbers)}"

    return re.sub(r"point(s?) (\d+(?:, \d+)*)", renumber, verdict)


def _frame(camera: int) -> str:
    return f"frames/{camera_name(camera)}.png"


def _given_lens(camera: int) -> str:
    return f"lenses/{camera_name(camera)}.given"


def _stated_lens(camera: int) -> str:
    return f"lenses/{camera_name(camera)}.yaml"


def _calibration(info: Any) -> dict[str, Any]:
    """A CameraInfo under its own keys, which `calibrate cameras` reads."""
    whole = "width", "height", "distortion_model", "binning_x", "binning_y"
    region = {key: getattr(info.roi, key) for key in ("x_offset", "y_offset", "width", "height")}
    numbers = {"k": [*map(float, info.k)], "d": [*map(float, info.d)], "roi": region}
    return {key: getattr(info, key) for key in whole} | numbers
