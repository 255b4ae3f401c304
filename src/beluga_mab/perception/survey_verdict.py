"""Whether a camera's survey is good, usable or poor, and what would make it better."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import cv2
import numpy as np

from beluga_mab.perception.survey import MIN_KEPT, MIN_POINTS, Calibration, Survey

_GOOD_RMS, _USABLE_RMS = 0.05, 0.12  # m
_GOOD_SPREAD, _USABLE_SPREAD = 0.15, 0.05  # share of the frame that the points enclose
_USABLE_OUTLIERS = 0.25  # share of the points
_MAX_NAMED = 10


class Verdict(NamedTuple):
    """A grade, and a sentence with its causes and their cures."""

    grade: Literal["good", "usable", "poor"]
    sentence: str


class _Flaw(NamedTuple):
    grave: bool
    text: str


def judge_survey(survey: Survey, fit: Calibration) -> Verdict:
    """The verdict on a survey, given the calibration that was fitted to it."""
    if not (flaws := sorted(_flaws(survey, fit), key=lambda flaw: not flaw.grave)):
        return Verdict(
            "good",
            f"The calibration is good: {len(survey.points)} well-spread points agree to "
            f"{100 * fit.rms:.1f} cm.",
        )
    grade: Literal["usable", "poor"] = "poor" if flaws[0].grave else "usable"
    return Verdict(grade, f"The calibration is {grade}: {'; '.join(f.text for f in flaws)}.")


def _flaws(survey: Survey, fit: Calibration) -> Iterator[_Flaw]:
    if (count := len(np.unique(survey.points[fit.used], axis=0))) < MIN_KEPT:
        yield _Flaw(
            count <= MIN_POINTS,
            f"{count} points are too few to show a mistake, so survey at least {MIN_KEPT}",
        )
    enclosed = cv2.contourArea(cv2.convexHull(survey.pixels[fit.used].astype(np.float32)))
    if (spread := enclosed / (fit.camera.width * fit.camera.height)) < _GOOD_SPREAD:
        yield _Flaw(
            spread < _USABLE_SPREAD,
            f"the points are bunched in {spread:.0%} of the frame, so add some far from them",
        )
    if numbers := (np.flatnonzero(fit.outliers) + 1).tolist():
        named = ", ".join(map(str, numbers[:_MAX_NAMED])) + " and more" * (
            len(numbers) > _MAX_NAMED
        )
        yield _Flaw(
            len(numbers) > _USABLE_OUTLIERS * len(survey.points),
            f"points {named} disagree with the others, so measure and click them again"
            if len(numbers) > 1
            else f"point {named} disagrees with the others, so measure and click it again",
        )
    if fit.rms > _GOOD_RMS:
        yield _Flaw(
            fit.rms > _USABLE_RMS,
            f"the points miss their rays by {100 * fit.rms:.1f} cm, so check the measurements, "
            "the water level and the intrinsics",
        )
