"""The `colour` detector: it finds hulls by their colour and outline, and names them by roll call.

Whole frames are scanned while a vehicle is missing or an unnamed hull is in view, and otherwise
once a second; between scans only the pixels around each followed hull are read.
"""

import math
from collections import deque

from beluga_mab.common.records import State
from beluga_mab.common.tank import Tank
from beluga_mab.perception.colour.blob_finder import BlobFinder
from beluga_mab.perception.colour.blobs import Blob
from beluga_mab.perception.colour.hull_colour import HullColour
from beluga_mab.perception.colour.hull_matcher import HullMatcher
from beluga_mab.perception.colour.hull_shape import find_hulls, measure, usual_shape
from beluga_mab.perception.colour.outline import Outline
from beluga_mab.perception.colour.partial_view import PartialView, join
from beluga_mab.perception.colour.track import Track
from beluga_mab.perception.colour.unidentified_hulls import UnidentifiedHulls
from beluga_mab.perception.detectors.interface import (
    CameraFrame,
    Detections,
    Detector,
    Found,
    Priors,
)
from beluga_mab.perception.settings import TrackerSettings

_SCAN_PERIOD = 1.0  # seconds
_MISSING = 0.12  # seconds unseen by every camera
_PARTS_PERIOD = 0.2  # seconds between one camera's tries at starting from a part of a hull
_LEAP = 0.1  # metres between two heights, which shows that the first was wrong


class ColourDetector(Detector):
    """One vehicle is the lone hull. Of several, each is named by a roll call and then followed."""

    def __init__(self, settings: TrackerSettings, tank: Tank, vehicles: int) -> None:
        self._settings, self._tank = settings, tank
        self._colour = HullColour.read(settings.colour)
        self._matchers: dict[int, HullMatcher] = {}
        self._scanned: dict[int, float] = {}
        self._tracks: list[Track | None] = [None] * vehicles
        self._heights = [math.nan] * vehicles
        self._states: list[State | None] = [None] * vehicles
        self._unidentified = UnidentifiedHulls(tank.water_level)
        self._stamps: deque[float] = deque(maxlen=5)
        self._calling, self._called_at = -1, 0.0
        self._usual = usual_shape(settings)
        sized = settings.min_area <= self._usual.area <= settings.max_area
        self._starts_from_parts = sized and vehicles == 1 and settings.min_in_view < 1
        self._parts: dict[int, tuple[float, PartialView]] = {}

    def detect(self, frame: CameraFrame, priors: Priors) -> Detections:
        """The vehicles in a frame, each sought near its prediction."""
        self._take(priors)
        camera, stamp, matcher = frame.camera_index, frame.stamp, self._matcher(frame)
        self._stamps.append(stamp)
        unseen = max(abs(stamp - track.seen) if track else math.inf for track in self._tracks)
        due = not abs(stamp - self._scanned[camera]) < _SCAN_PERIOD
        scan = due or not unseen < _MISSING
        # What is fainter than the hulls matters only while one of them is lost.
        level = min(
            track.level if track and (unseen < _SCAN_PERIOD or track.is_estimated(stamp)) else 0.0
            for track in self._tracks
        )
        expected = []
        for vehicle, track in enumerate(self._tracks):
            age = abs(stamp - track.stamp) if track else math.inf
            if track and age <= self._settings.memory:
                if one := matcher.expect(vehicle, track, self._heights[vehicle], stamp):
                    expected.append(one)
            elif track and abs(self._now() - track.stamp) > self._settings.memory:
                self._tracks[vehicle] = None
        if scan := scan or bool(self._unidentified.seen_by(camera)):
            self._scanned[camera] = stamp
        found, spare = matcher.follow(stamp, frame.image, expected, scan=scan, level=level)
        if scan:
            found += self._name(camera, stamp, spare, named=bool(found))
            if self._starts_from_parts and not (
                self._tracks[0] or self._unidentified.count(steady=False)
            ):
                self._start_from_parts(camera, stamp, spare)
        outlines = [blob.wrapping for blob in matcher.blobs]
        unnamed = [vehicle for vehicle, track in enumerate(self._tracks) if track is None]
        return Detections(found, outlines, unnamed, self._unidentified.count(steady=True))

    def _take(self, priors: Priors) -> None:
        """Act on whatever is new since the last frame."""
        for vehicle, track in enumerate(self._tracks):
            if track and abs(priors.heights[vehicle] - self._heights[vehicle]) > _LEAP:
                track.distrust_outline()
            if track and (state := priors.states[vehicle]) and state is not self._states[vehicle]:
                track.take_motion(state)
        self._heights, self._states = priors.heights.copy(), priors.states.copy()
        if (priors.calling, priors.called_at) != (self._calling, self._called_at):
            self._calling, self._called_at = priors.calling, priors.called_at
            self._unidentified.listen(priors.called_at)

    def _matcher(self, frame: CameraFrame) -> HullMatcher:
        """The camera's matcher, which starts afresh when its view is replaced."""
        camera = frame.camera_index
        if camera not in self._matchers or self._matchers[camera].finder.view is not frame.view:
            finder = BlobFinder(frame.view, self._colour)
            self._matchers[camera] = HullMatcher(camera, finder, self._settings)
            self._scanned[camera] = -math.inf
        return self._matchers[camera]

    def _now(self) -> float:
        """The median of recent stamps, which outvotes a stray one."""
        return sorted(self._stamps)[len(self._stamps) // 2]

    def _name(self, camera: int, stamp: float, blobs: list[Blob], *, named: bool) -> Found:
        """Follow the unclaimed hulls, and name one if it is the lone hull or answers the call."""
        vehicle = self._calling if 0 <= self._calling < len(self._tracks) else 0
        track, z = self._tracks[vehicle], self._heights[vehicle]
        depth = self._tank.water_level - z
        hulls = find_hulls(blobs, depth, self._settings)
        self._unidentified.update(camera, stamp, hulls, named=named)
        if not hulls or (track and abs(stamp - track.seen) < _MISSING):
            return []
        hull = self._unidentified.lone(camera, stamp) if len(self._tracks) == 1 else None
        if hull is None and track is None and vehicle == self._calling:
            hull = self._unidentified.answering(camera, stamp)
        if hull is None:
            return []
        shape = measure(hull.blob, depth)
        if track and track.rules_out(hull.blob, shape.place, stamp):
            return []
        self._unidentified.remove(hull)
        self._tracks[vehicle] = track = Track(stamp, shape, hull.blob)
        one = self._matchers[camera].expect(vehicle, track, z, stamp)
        return self._matchers[camera].sighting(one) if one else []

    def _start_from_parts(self, camera: int, stamp: float, blobs: list[Blob]) -> None:
        """Start on a lone hull that no camera sees whole, if its parts leave no doubt."""
        self._parts = {
            other: (then, part)
            for other, (then, part) in self._parts.items()
            if abs(stamp - then) < 2 * _PARTS_PERIOD
        }
        cut = [blob for blob in blobs if blob.cut and not blob.pale]
        tried_at, tried = self._parts.get(camera, (math.inf, None))
        if not cut or abs(stamp - tried_at) < _PARTS_PERIOD:
            return
        blob = max(cut, key=lambda blob: len(blob.edge))
        part = self._matchers[camera].part(Outline(self._usual), blob, self._heights[0])
        if part is None or not part.could_be_a_hull():
            return
        self._parts[camera] = stamp, part
        others = [each for other, (_, each) in self._parts.items() if other != camera]
        if tried and (pose := join([part, *others])):  # by a second try, every camera has had one
            self._tracks[0] = track = Track(stamp, self._usual, blob)
            track.move(camera, stamp, *pose)
            track.distrust_outline()
