"""Chooses the cameras that a drive can correct, adjusts them, and says whether that helped."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from beluga_mab.common.errors import InputError
from beluga_mab.common.tank import Tank
from beluga_mab.common.topics import camera_name
from beluga_mab.perception.camera import Camera
from beluga_mab.perception.lens import Array
from beluga_mab.perception.refinement.adjustment import Adjustment
from beluga_mab.perception.refinement.corrections import POSE, turn_between
from beluga_mab.perception.refinement.disagreement import disagreements, find_meetings
from beluga_mab.perception.refinement.drive import MAX_SECONDS, Drive
from beluga_mab.perception.survey import moved

_LEAST_SIGHTINGS, _LEAST_SPREAD = 60, 0.2  # and RMS metres about their middle, of a camera
_LEAST_MEETINGS = 3  # of a camera with the others
_FEW_MEETINGS = 25  # of all cameras
_LEAST_CLIMB = 0.3  # m
_BETTER = 0.8  # share of the disagreement that may be left, if the new cameras are to be used
_STILL_APART = 0.03  # m
_OUTLIER_TRUST, _MANY_OUTLIERS = 0.1, 0.4
_FAR_SHIFT, _FAR_TURN = 1.5, np.radians(15.0)


class Refinement(NamedTuple):
    """The cameras, and their RMS disagreement in metres. Those not `refined` are as they were."""

    cameras: list[Camera]
    sightings: list[int]
    refined: list[int]
    before: float
    after: float
    meetings: int
    improved: bool
    verdict: str
    warnings: list[str]


def refine(drive: Drive, cameras: Sequence[Camera], tank: Tank) -> Refinement:
    """Adjust the `cameras` that the drive was flown with."""
    owners = drive.sightings.camera
    if not 0 <= owners.min() <= owners.max() < len(cameras):
        raise InputError(f"the sightings are not those of the run's {len(cameras)} camera(s)")
    counts = np.bincount(owners.astype(int), minlength=len(cameras)).tolist()
    if len(cameras) == 1:
        verdict = "A single camera has no other to disagree with, so keep its file as it is."
        return Refinement(list(cameras), counts, [], 0.0, 0.0, 0, False, verdict, [])
    chosen, warnings = _choose(drive, len(cameras))
    fit = Adjustment(drive, {n: cameras[n].at_level(tank.water_level) for n in chosen}, tank)
    refined = list(cameras)
    for number, correction in zip(chosen, fit.corrections, strict=True):
        refined[number] = moved(cameras[number], correction[POSE])
    pairs, before, after = disagreements(fit)
    if not len(pairs):
        raise InputError(
            "no two cameras agree on where the hull was; check that their files are in the order "
            "of their topics"
        )
    warnings += _about_the_drive(fit.drive, len(pairs))
    suspects = []
    for own, number in enumerate(chosen):
        name, trust = camera_name(number), fit.linearised.trust[fit.owner == own]
        if faults := _faults(cameras[number], refined[number], trust):
            suspects.append(name)
            warnings += [f"{name} {fault}." for fault in faults]
        elif len(left := after[(pairs == number).any(axis=1)]) and _rms(left) > _STILL_APART:
            warnings.append(
                f"{name} still disagrees with the others by {100 * _rms(left):.1f} cm; check its "
                "lens, the water level and the pressure sensor."
            )
    was, now = _rms(before), _rms(after)
    improved, verdict = _verdict(was, now, suspects)
    return Refinement(refined, counts, chosen, was, now, len(pairs), improved, verdict, warnings)


def _verdict(before: float, after: float, suspects: list[str]) -> tuple[bool, str]:
    was, now = f"{100 * before:.1f} cm", f"{100 * after:.1f} cm"
    if suspects:
        return False, (
            f"The drive does not fit the calibration of {', '.join(suspects)}, so do not use the "
            "new files; see the warnings."
        )
    if after < _BETTER * before:
        return True, f"The cameras' disagreement fell from {was} to {now}, so use the new files."
    return False, (
        f"The cameras disagreed by {was} and would now by {now}, which is no clear gain, so keep "
        "the files that you have."
    )


def _choose(drive: Drive, count: int) -> tuple[list[int], list[str]]:
    """The largest group of cameras that saw enough and are tied together, and why others aren't."""
    reasons = {}
    for number in range(count):
        seen = drive.of_cameras([number]).sightings
        if len(seen) < _LEAST_SIGHTINGS or np.std(seen.x + 1j * seen.y) < _LEAST_SPREAD:
            reasons[number] = f"saw too little of the drive ({len(seen)} sightings)"
    while chosen := [number for number in range(count) if number not in reasons]:
        pairs = find_meetings(drive.of_cameras(chosen)).rows[:, 1:]
        links = coo_array((np.ones(len(pairs)), tuple(pairs.T)), shape=(count, count))
        groups = connected_components(links, directed=False)[1]
        tied = np.bincount(pairs.ravel(), minlength=count) >= _LEAST_MEETINGS
        tied &= groups == np.bincount(groups[chosen]).argmax()
        if tied[chosen].all():
            return chosen, [
                f"{camera_name(number)} {reason}, and is left as it was."
                for number, reason in sorted(reasons.items())
            ]
        reasons |= {
            n: "shared too little of the drive with the others" for n in chosen if not tied[n]
        }
    raise InputError(
        "the vehicle hardly passed from one camera's view to another's, so they cannot be "
        "compared; drive it across every seam, several times"
    )


def _about_the_drive(drive: Drive, meetings: int) -> list[str]:
    found = []
    if meetings < _FEW_MEETINGS:
        found.append(
            f"The cameras could be compared only {meetings} times, so they may still disagree "
            "elsewhere; a longer drive across their seams would help."
        )
    if drive.shortened:
        found.append(f"Only about the first {MAX_SECONDS / 60:g} minutes of the run were used.")
    if np.ptp(np.percentile(drive.sightings.z, [5, 95])) < _LEAST_CLIMB:
        found.append("The vehicle kept to one height, so the cameras may still disagree at others.")
    return found


def _faults(old: Camera, new: Camera, trust: Array) -> list[str]:
    """Signs that a camera is more wrong than a refinement can put right."""
    found = []
    if (share := np.mean(trust < _OUTLIER_TRUST)) > _MANY_OUTLIERS:
        found.append(
            f"has {share:.0%} of its sightings far from the vehicle's path; check its lens, that "
            "its file is its own, and that nothing else in its view has the hull's colour"
        )
    shift, turn = np.linalg.norm(new.position - old.position), turn_between(old, new)
    if shift > _FAR_SHIFT or turn > _FAR_TURN:
        found.append(f"moved by {shift:.2f} m and {np.degrees(turn):.1f}°; survey it again")
    return found


def _rms(values: Array) -> float:
    return float(np.sqrt(np.mean(np.square(values))))
