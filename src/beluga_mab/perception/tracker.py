"""Frames to sightings of named vehicles.

Whole frames are scanned while a vehicle is missing or an unnamed hull is in view, and otherwise
once a second; between scans only the pixels around each followed hull are read.
"""

import math
from collections import deque
from collections.abc import Sequence

import cv2
import numpy as np

from beluga_mab.common.errors import InputError
from beluga_mab.common.records import Height, State
from beluga_mab.common.tank import Tank
from beluga_mab.perception.camera import Camera
from beluga_mab.perception.colour.blob_finder import BlobFinder
from beluga_mab.perception.colour.blobs import Blob
from beluga_mab.perception.colour.hull_colour import HullColour
from beluga_mab.perception.colour.hull_matcher import Found, HullMatcher
from beluga_mab.perception.colour.hull_shape import is_hull, measure, usual_shape
from beluga_mab.perception.colour.outline import Outline
from beluga_mab.perception.colour.partial_view import PartialView, join
from beluga_mab.perception.colour.track import Track
from beluga_mab.perception.colour.unidentified_hulls import UnidentifiedHulls
from beluga_mab.perception.heights import is_plausible
from beluga_mab.perception.images import Image
from beluga_mab.perception.overlay import draw_overlay
from beluga_mab.perception.settings import TrackerSettings

_SCAN_PERIOD = 1.0
_MISSING = 0.12  # seconds unseen by every camera
_PARTS_PERIOD = 0.2  # seconds between one camera's tries at starting from a part of a hull
_USUAL_DEPTH = 0.4  # assumed until a height arrives
_LEAP = 0.1  # metres between two heights, which shows that the first was wrong


class Tracker:
    """One vehicle is the lone hull. Of several, each is named by a roll call and then followed."""

    def __init__(
        self, settings: TrackerSettings, *, cameras: Sequence[Camera], tank: Tank, vehicles: int
    ) -> None:
        cv2.setNumThreads(0)  # on patches this small, waking a thread costs more than it saves
        self._settings, self._tank = settings, tank
        self._marker = HullColour.read(settings.colour)
        self._cameras = list(cameras)
        self._matchers = [self._matcher(index, camera) for index, camera in enumerate(cameras)]
        self._scanned = [-math.inf] * len(cameras)
        self._latest: list[Found] = [[] for _ in cameras]
        self._tracks: list[Track | None] = [None] * vehicles
        self._heights = [tank.water_level - _USUAL_DEPTH] * vehicles
        self._unidentified = UnidentifiedHulls(tank.water_level)
        self._stamps: deque[float] = deque(maxlen=5)
        self._calling = -1
        self._usual = usual_shape(settings)
        sized = settings.min_area <= self._usual.area <= settings.max_area
        self._starts_from_parts = sized and vehicles == 1 and settings.min_in_view < 1
        self._parts: dict[int, tuple[float, PartialView]] = {}

    @property
    def identified(self) -> list[bool]:
        """For each vehicle, whether the tracker knows which hull it is."""
        return [track is not None for track in self._tracks]

    @property
    def unidentified(self) -> int:
        """Hulls in steady view that have no identity."""
        return self._unidentified.count(steady=True)

    def set_camera(self, index: int, camera: Camera) -> None:
        """Replace a camera, as when its CameraInfo arrives."""
        self._matchers[index] = self._matcher(index, camera)
        self._cameras[index], self._scanned[index] = camera, -math.inf

    def set_height(self, vehicle: int, height: Height) -> None:
        """Take a vehicle's height. One that cannot be true is ignored."""
        if is_plausible(height.z, self._tank):
            z = min(height.z, self._tank.water_level)
            if (track := self._tracks[vehicle]) and abs(z - self._heights[vehicle]) > _LEAP:
                track.distrust_outline()
            self._heights[vehicle] = z

    def set_state(self, vehicle: int, state: State) -> None:
        """Take the estimator's latest state, whose velocity sharpens the prediction."""
        if (track := self._tracks[vehicle]) and math.isfinite(sum(state[:9])):
            track.take_motion(state)

    def call(self, vehicle: int, stamp: float) -> None:
        """Say which vehicle turns from `stamp` on, or -1. Repeating it has no effect."""
        if vehicle != self._calling:
            self._calling = vehicle
            self._unidentified.listen(stamp)

    def process(self, camera_index: int, stamp: float, image: Image) -> Found:
        """Each vehicle found in an RGB frame, with its sighting."""
        matcher, expected = self._fitted(camera_index, image), []
        self._stamps.append(stamp)
        unseen = max(abs(stamp - track.seen) if track else math.inf for track in self._tracks)
        due = not abs(stamp - self._scanned[camera_index]) < _SCAN_PERIOD
        scan = due or not unseen < _MISSING
        # What is fainter than the hulls matters only while one of them is lost.
        level = min(
            track.level if track and (unseen < _SCAN_PERIOD or track.is_estimated(stamp)) else 0.0
            for track in self._tracks
        )
        for vehicle, track in enumerate(self._tracks):
            age = abs(stamp - track.stamp) if track else math.inf
            if track and age <= self._settings.memory:
                if one := matcher.expect(vehicle, track, self._heights[vehicle], stamp):
                    expected.append(one)
            elif track and abs(self._now() - track.stamp) > self._settings.memory:
                self._tracks[vehicle] = None
        if scan := scan or bool(self._unidentified.seen_by(camera_index)):
            self._scanned[camera_index] = stamp
        found, spare = matcher.follow(stamp, image, expected, scan=scan, level=level)
        if scan:
            found += self._name(camera_index, stamp, spare, named=bool(found))
            if self._starts_from_parts and not (
                self._tracks[0] or self._unidentified.count(steady=False)
            ):
                self._start_from_parts(camera_index, stamp, spare)
        self._latest[camera_index] = found
        return found

    def overlay(self, camera_index: int, image: Image) -> Image:
        """A copy of the frame last processed, showing the mask, the blobs and the vehicles."""
        matcher = self._fitted(camera_index, image)
        poses = [(str(v + 1), s.x, s.y, s.z, s.yaw) for v, s in self._latest[camera_index]]
        return draw_overlay(image, matcher.finder, matcher.blobs, poses)

    def _now(self) -> float:
        """The median of recent stamps, which outvotes a stray one."""
        return sorted(self._stamps)[len(self._stamps) // 2]

    def _matcher(self, index: int, camera: Camera) -> HullMatcher:
        camera = camera.at_level(self._tank.water_level)
        finder = BlobFinder(camera, radius=self._tank.radius, marker=self._marker)
        return HullMatcher(index, finder, self._settings)

    def _fitted(self, index: int, image: Image) -> HullMatcher:
        """A camera's follower, rescaled if the frames are not of the calibrated size."""
        if image.shape[2:] != (3,) or image.dtype != np.uint8:
            raise InputError("the tracker needs 8-bit RGB frames")
        if self._matchers[index].finder.mask.shape != image.shape[:2]:
            camera = self._cameras[index].resized(image.shape[1], image.shape[0])
            self._matchers[index] = self._matcher(index, camera)
        return self._matchers[index]

    def _name(self, camera: int, stamp: float, blobs: list[Blob], *, named: bool) -> Found:
        """Follow the unclaimed hulls, and name one if it is the lone hull or answers the call."""
        vehicle = self._calling if 0 <= self._calling < len(self._tracks) else 0
        track, z = self._tracks[vehicle], self._heights[vehicle]
        depth = self._tank.water_level - z
        shapes = [(blob, measure(blob, depth)) for blob in blobs]
        hulls = [(blob, shape) for blob, shape in shapes if is_hull(blob, shape, self._settings)]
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
        tried = self._parts.get(camera)
        if not cut or (tried and abs(stamp - tried[0]) < _PARTS_PERIOD):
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
