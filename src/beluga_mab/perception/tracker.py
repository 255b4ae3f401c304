"""Frames to sightings of named vehicles.

A followed hull is sought in a window around its prediction. Whole frames are scanned while a
vehicle is missing or a stranger is in view, and otherwise twice a second.
"""

import math
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from beluga_mab.common.errors import InputError
from beluga_mab.common.records import Height, Sighting, State
from beluga_mab.common.tank import Tank
from beluga_mab.perception.blobs import Blob
from beluga_mab.perception.camera import WATER_INDEX, Camera
from beluga_mab.perception.finder import BlobFinder, Window
from beluga_mab.perception.heights import is_plausible
from beluga_mab.perception.images import Image
from beluga_mab.perception.marker import Marker
from beluga_mab.perception.outline import fit_outlines
from beluga_mab.perception.overlay import draw_overlay
from beluga_mab.perception.settings import TrackerSettings
from beluga_mab.perception.shapes import Shape, is_hull, measure
from beluga_mab.perception.strangers import Strangers
from beluga_mab.perception.track import Track

_SCAN_PERIOD = 0.5
_MISSING = 0.08  # seconds unseen by every camera
_USUAL_DEPTH = 0.4  # assumed until a height arrives
_CLEARLY_NEARER = 0.1  # metres
_LEAP = 0.1  # metres between two heights, which shows that the first was wrong


class _Expected(NamedTuple):
    """A followed vehicle in one frame: its predicted pose and pixel, and pixels a metre there."""

    vehicle: int
    track: Track
    pose: tuple[complex, float]
    u: float
    v: float
    scale: float

    def gap(self, blob: Blob) -> float:
        return blob.gap(self.u, self.v) / self.scale


class Tracker:
    """One vehicle is the lone hull. Of several, each is named by a roll call and then followed."""

    def __init__(
        self, settings: TrackerSettings, *, cameras: Sequence[Camera], tank: Tank, vehicles: int
    ) -> None:
        cv2.setNumThreads(0)  # on patches this small, waking a thread costs more than it saves
        self._settings, self._tank = settings, tank
        self._marker = Marker.read(settings.colour)
        self._cameras = list(cameras)
        self._finders = [self._finder(camera) for camera in cameras]
        self._scanned = [-math.inf] * len(cameras)
        self._latest: list[tuple[list[Blob], list[tuple[int, Sighting]]]] = [([], [])] * len(
            cameras
        )
        self._tracks: list[Track | None] = [None] * vehicles
        self._depths = [_USUAL_DEPTH] * vehicles
        self._strangers = Strangers(tank.water_level)
        self._stamps: deque[float] = deque(maxlen=5)
        self._calling = -1

    @property
    def identified(self) -> list[bool]:
        """For each vehicle, whether the tracker knows which hull it is."""
        return [track is not None for track in self._tracks]

    @property
    def strangers(self) -> int:
        """Hulls in steady view that have no identity."""
        return self._strangers.count(steady=True)

    def set_camera(self, index: int, camera: Camera) -> None:
        """Replace a camera, as when its CameraInfo arrives."""
        self._finders[index] = self._finder(camera)
        self._cameras[index], self._scanned[index] = camera, -math.inf

    def set_height(self, vehicle: int, height: Height) -> None:
        """Take a vehicle's height. One that cannot be true is ignored."""
        if is_plausible(height.z, self._tank):
            depth = max(self._tank.water_level - height.z, 0.0)
            if (track := self._tracks[vehicle]) and abs(depth - self._depths[vehicle]) > _LEAP:
                track.distrust_outline()
            self._depths[vehicle] = depth

    def set_state(self, vehicle: int, state: State) -> None:
        """Take the estimator's latest state, whose velocity sharpens the prediction."""
        if (track := self._tracks[vehicle]) and math.isfinite(sum(state[:9])):
            track.take_motion(state)

    def call(self, vehicle: int, stamp: float) -> None:
        """Say which vehicle turns clockwise from `stamp` on, or -1. Repeating it has no effect."""
        if vehicle != self._calling:
            self._calling = vehicle
            self._strangers.listen(stamp)

    def process(self, camera_index: int, stamp: float, image: Image) -> list[tuple[int, Sighting]]:
        """Each vehicle found in an RGB frame, with its sighting."""
        finder = self._fitted(camera_index, image)
        self._forget(stamp)
        expected, windows = self._expect(camera_index, stamp)
        if self._should_scan(camera_index, stamp):
            self._scanned[camera_index] = stamp
            windows += finder.scan(image)
        blobs = finder.find(image, windows) if windows else []
        sightings, spare = self._follow(camera_index, stamp, expected, blobs) if blobs else ([], [])
        sightings += self._name(camera_index, stamp, spare, named=bool(sightings))
        self._latest[camera_index] = blobs, sightings
        return sightings

    def overlay(self, camera_index: int, image: Image) -> Image:
        """A copy of the frame last processed, showing the mask, the blobs and the vehicles."""
        blobs, sightings = self._latest[camera_index]
        poses = [(str(vehicle + 1), s.x, s.y, s.z, s.yaw) for vehicle, s in sightings]
        return draw_overlay(image, self._fitted(camera_index, image), blobs, poses)

    def _finder(self, camera: Camera) -> BlobFinder:
        camera = camera.at_level(self._tank.water_level)
        return BlobFinder(camera, radius=self._tank.radius, marker=self._marker)

    def _fitted(self, index: int, image: Image) -> BlobFinder:
        """A camera's finder, rescaled if the frames are not of the calibrated size."""
        if self._finders[index].mask.shape != image.shape[:2]:
            camera = self._cameras[index].resized(image.shape[1], image.shape[0])
            self._finders[index] = self._finder(camera)
        if image.shape[2:] != (3,) or image.dtype != np.uint8:
            raise InputError("the tracker needs 8-bit RGB frames")
        return self._finders[index]

    def _forget(self, stamp: float) -> None:
        """Drop tracks long unseen. The median of recent stamps outvotes a stray one."""
        self._stamps.append(stamp)
        now = sorted(self._stamps)[len(self._stamps) // 2]
        for vehicle, track in enumerate(self._tracks):
            if (
                track
                and min(abs(now - track.stamp), abs(stamp - track.stamp)) > self._settings.memory
            ):
                self._tracks[vehicle] = None

    def _should_scan(self, camera: int, stamp: float) -> bool:
        return (
            not abs(stamp - self._scanned[camera]) < _SCAN_PERIOD
            or any(track is None or abs(stamp - track.stamp) > _MISSING for track in self._tracks)
            or bool(self._strangers.seen_by(camera))
        )

    def _expect(self, index: int, stamp: float) -> tuple[list[_Expected], list[Window]]:
        camera = self._finders[index].camera
        expected, windows = [], []
        for vehicle, track in enumerate(self._tracks):
            if track is None or not abs(stamp - track.stamp) <= self._settings.memory:
                continue
            place, yaw = track.predict(index, stamp)
            if (seen := camera.look(place.real, place.imag, self._height(vehicle))) is None:
                continue
            u, v, scale = seen[:3]
            half = (track.outline.length + 0.05) * scale
            if -half < u < camera.width + half and -half < v < camera.height + half:
                expected.append(_Expected(vehicle, track, (place, yaw), u, v, scale))
                windows.append((int(u - half), int(v - half), int(u + half), int(v + half)))
        return expected, windows

    def _follow(
        self, camera: int, stamp: float, expected: list[_Expected], blobs: list[Blob]
    ) -> tuple[list[tuple[int, Sighting]], list[Blob]]:
        """Sightings of the followed vehicles, and the blobs that belong to none of them."""
        gaps = [[one.gap(blob) for blob in blobs] for one in expected]
        claims: dict[int, list[tuple[float, _Expected]]] = {}
        for one, row in zip(expected, gaps, strict=True):
            nearest, *others = sorted(row)
            stale = abs(stamp - one.track.stamp) > 2 * _MISSING
            unsure = stale and bool(others) and others[0] < nearest + _CLEARLY_NEARER
            if nearest < one.track.gate(stamp) and not unsure:
                claims.setdefault(row.index(nearest), []).append((nearest, one))
        spare = [blob for index, blob in enumerate(blobs) if index not in claims]
        sightings = []
        for index, claim in claims.items():
            least = min(gap for gap, _ in claim)
            owners = [one for gap, one in claim if gap < least + _CLEARLY_NEARER]
            pieces = [
                b for b in spare if any(o.gap(b) < 0.7 * o.track.outline.length for o in owners)
            ]
            spare = [blob for blob in spare if not any(blob is piece for piece in pieces)]
            sightings += self._resolve(camera, stamp, owners, [blobs[index], *pieces])
        return sightings, spare

    def _resolve(
        self, camera: int, stamp: float, owners: list[_Expected], pieces: list[Blob]
    ) -> list[tuple[int, Sighting]]:
        """Measure a clear view directly. Fit outlines to a merged or part-hidden one."""
        blob, (vehicle, track, *_) = pieces[0], owners[0]
        if blob.cut and len(owners) == 1 and self._settings.min_in_view == 1:
            return []
        shape = measure(blob, self._depths[vehicle])
        lone = len(owners) == 1 and is_hull(blob, shape, self._settings)
        if lone and track.recognises(shape):
            return self._see(camera, stamp, vehicle, track, shape)
        stride = sum(len(piece.edge) for piece in pieces) // (70 * len(owners)) + 1
        some = slice(None, None, stride)
        edges = [
            np.concatenate([piece.points(self._depths[one.vehicle], some) for piece in pieces])
            for one in owners
        ]
        fits = fit_outlines([o.track.outline for o in owners], edges, [o.pose for o in owners])
        sightings = []
        for one, fit in zip(owners, fits, strict=True):
            if fit and (not blob.cut or self._in_view(camera, one, fit.place, fit.yaw)):
                one.track.move(camera, stamp, fit.place, fit.yaw)
                sightings += self._sighting(camera, one.vehicle, one.track, *fit[2:4])
        if lone and not sightings:
            return self._see(camera, stamp, vehicle, track, shape)
        return sightings

    def _in_view(self, index: int, one: _Expected, place: complex, yaw: float) -> bool:
        """Whether enough of a hull's long axis is inside the frame."""
        camera = self._finders[index].camera
        axis = place + np.linspace(-1, 0.8, 19) * one.track.outline.length * np.exp(1j * yaw)
        u, v = camera.project(axis.real, axis.imag, self._height(one.vehicle))
        inside = (u > 0) & (u < camera.width - 1) & (v > 0) & (v < camera.height - 1)
        return bool(inside.mean() >= self._settings.min_in_view)

    def _name(
        self, camera: int, stamp: float, blobs: list[Blob], *, named: bool
    ) -> list[tuple[int, Sighting]]:
        """Follow the unclaimed hulls, and name one if it is the lone hull or answers the call."""
        vehicle = self._calling if 0 <= self._calling < len(self._tracks) else 0
        shapes = [(blob, measure(blob, self._depths[vehicle])) for blob in blobs]
        hulls = [(blob, shape) for blob, shape in shapes if is_hull(blob, shape, self._settings)]
        self._strangers.update(camera, stamp, hulls, named=named)
        track = self._tracks[vehicle]
        if not hulls or (track and abs(stamp - track.stamp) < _MISSING):
            return []
        stranger = self._strangers.lone(camera, stamp) if len(self._tracks) == 1 else None
        if stranger is None and track is None and vehicle == self._calling:
            stranger = self._strangers.answering(camera, stamp)
        if stranger is None:
            return []
        self._strangers.remove(stranger)
        self._tracks[vehicle] = track = Track(stamp, measure(stranger.blob, self._depths[vehicle]))
        return self._sighting(camera, vehicle, track, 0.0, 0.0)

    def _see(
        self, camera: int, stamp: float, vehicle: int, track: Track, shape: Shape
    ) -> list[tuple[int, Sighting]]:
        doubt = track.mismatch(shape)
        track.see(camera, stamp, shape)
        return self._sighting(
            camera, vehicle, track, 0.2 * doubt * track.outline.length, 0.1 * doubt
        )

    def _sighting(
        self, camera: int, vehicle: int, track: Track, position_sd: float, yaw_sd: float
    ) -> list[tuple[int, Sighting]]:
        """The track's pose. The SDs given gain the errors of pixels and of ripple."""
        x, y, z = track.place.real, track.place.imag, self._height(vehicle)
        if (seen := self._finders[camera].camera.look(x, y, z)) is None:
            return []
        _, _, scale, dx_dz, dy_dz = seen
        shimmer = self._settings.ripple * self._depths[vehicle] * (1 - 1 / WATER_INDEX)
        sd = math.hypot(self._settings.pixel_sd / scale, shimmer / math.sqrt(2))
        sds = math.hypot(sd, position_sd), math.hypot(1.2 * sd / track.outline.length, yaw_sd)
        return [(vehicle, Sighting(track.stamp, camera, x, y, z, dx_dz, dy_dz, track.yaw, *sds))]

    def _height(self, vehicle: int) -> float:
        return self._tank.water_level - self._depths[vehicle]
