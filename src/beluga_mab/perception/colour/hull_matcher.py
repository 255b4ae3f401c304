"""Finds the named hulls in one camera's frames, each near its prediction.

A hull that stands clear takes a glance: one threshold, and a check of its size. Otherwise blobs
are traced and shared out, and outlines are fitted to those that are merged, part hidden, or cut
by the frame's edge.
"""

import cmath
import math
from collections.abc import Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from beluga_mab.common.angles import wrap
from beluga_mab.common.records import Sighting
from beluga_mab.perception.camera import WATER_INDEX, Projection
from beluga_mab.perception.colour.blob_finder import BlobFinder, Window
from beluga_mab.perception.colour.blobs import Blob, union
from beluga_mab.perception.colour.hull_shape import HullShape, is_hull, measure
from beluga_mab.perception.colour.outline import MIN_SUPPORT, Outline, OutlineFit, fit_outlines
from beluga_mab.perception.colour.partial_view import PartialView, try_headings
from beluga_mab.perception.colour.track import WIDEST_GATE, Track
from beluga_mab.perception.detectors.interface import Found
from beluga_mab.perception.images import Image
from beluga_mab.perception.settings import TrackerSettings

_SLACK = 0.03  # metres around a predicted hull; a window that is too small grows
_CLEARLY_NEARER = 0.1  # metres
_STALE = 0.15  # seconds unseen, after which a hull must be clearly the nearest
_FIT_POINTS = 70  # a hull
_LEAST_EDGE = 40  # points, half a pixel apart
_THINNEST = 0.025  # metres; the fit of a thinner sliver would only repeat the prediction
_INLIERS = 0.6  # share of a cut blob's edge that must lie on the outline
_MERGED_AND_CUT = 0.5  # share of the outline that must show, if another hull hides some too
_BLUR = 1.0  # pixels from the frame's edge within which a hull need not show
_UNSEEN_REACH = 0.12  # metres of a fitted outline that glare, or its thinness, may hide
_HEADING_SD = 0.25  # rad, of a predicted heading
_UNFOLLOWED = 0.2  # metres more around a hull that is predicted from another camera's view


class PredictedHull(NamedTuple):
    """A vehicle in one frame: its height, predicted pose, `Camera.look` there, and window."""

    vehicle: int
    track: Track
    z: float
    place: complex
    yaw: float
    view: Projection
    window: Window

    def gap(self, blob: Blob) -> float:
        """Metres from the predicted centre to a blob."""
        return blob.gap(self.view.u, self.view.v) / self.view.scale

    def may_include(self, camera: int, blob: Blob) -> bool:
        """Whether a blob could be a further piece of this hull."""
        return self.track.may_own(camera, blob) and self.gap(blob) < 0.7 * self.track.outline.length

    def is_near(self, fit: OutlineFit) -> bool:
        """Whether a part of a hull lies and points about as this one should."""
        turned = fit.yaw_sd < 1 and abs(wrap(fit.yaw - self.yaw)) > 2 * _HEADING_SD + 2 * fit.yaw_sd
        return abs(fit.place - self.place) < WIDEST_GATE and not turned


class HullMatcher:
    """`blobs` holds what the latest frame showed."""

    def __init__(self, index: int, finder: BlobFinder, settings: TrackerSettings) -> None:
        self._index, self.finder, self._settings = index, finder, settings
        self._levels: dict[int, float] = {}
        self._water_level = finder.camera.water_level
        self.blobs: list[Blob] = []

    def expect(self, vehicle: int, track: Track, z: float, stamp: float) -> PredictedHull | None:
        """Where a vehicle should appear, or None if that is outside the frame."""
        camera, outline = self.finder.camera, track.outline
        place, yaw = track.predict(self._index, stamp)
        if (view := camera.look(place.real, place.imag, z)) is None:
            return None
        u, v, scale = view.u, view.v, view.scale
        slack = _SLACK if track.is_followed_by(self._index) else _UNFOLLOWED
        half = (outline.length + slack) * scale
        if not (-half < u < camera.width + half and -half < v < camera.height + half):
            return None
        nose, tail = outline.ends(place, yaw)
        a, b = camera.project(nose.real, nose.imag, z)
        c, d = camera.project(tail.real, tail.imag, z)
        pad = (outline.half_width + slack) * scale
        edges = min(a, c) - pad, min(b, d) - pad, max(a, c) + pad, max(b, d) + pad
        return PredictedHull(vehicle, track, z, place, yaw, view, Window._make(map(int, edges)))

    def follow(
        self,
        stamp: float,
        image: Image,
        expected: Sequence[PredictedHull],
        *,
        scan: bool,
        level: float,
    ) -> tuple[Found, list[Blob]]:
        """The vehicles' sightings, and the blobs that are none of them.

        `scan` looks everywhere. Blobs much fainter than `level` are passed over.
        """
        self.blobs, found, doubtful, clear = [], [], [], []
        for one in expected:
            crowded = any(other is not one and _overlap(one, other) for other in expected)
            glimpse = None if scan or crowded else self._glance(stamp, image, one)
            if glimpse is None:
                doubtful.append(one)
            else:
                clear.append(one)
                found += glimpse
        if not (scan or doubtful):
            return found, []
        windows = [one.window for one in doubtful] + (
            self.finder.scan(image, level=level) if scan else []
        )
        blobs = self.finder.find(image, windows, level=level)
        blobs = [blob for blob in blobs if all(one.gap(blob) for one in clear)]
        self.blobs += blobs
        claims = _claims(self._index, stamp, doubtful, blobs) if blobs else {}
        spare = [blob for index, blob in enumerate(blobs) if index not in claims]
        for index, owners in claims.items():
            near = [any(one.may_include(self._index, blob) for one in owners) for blob in spare]
            pieces = [blob for blob, is_near in zip(spare, near, strict=True) if is_near]
            spare = [blob for blob, is_near in zip(spare, near, strict=True) if not is_near]
            sightings = self._resolve(stamp, owners, [blob := blobs[index], *pieces])
            if sightings and len(owners) == 1:  # only now is it known to have the hull's colour
                self._levels[owners[0].vehicle] = owners[0].track.level = blob.level
                owners[0].track.pale = blob.pale
            found += sightings
        return found, spare

    def part(self, outline: Outline, blob: Blob, z: float) -> PartialView | None:
        """How a cut blob fits a hull at each heading; None if too little of it shows."""
        own = self._inside(*blob.edge.T)
        if own.sum() < _LEAST_EDGE or own.all():
            return None
        points = blob.points(self._water_level - z, slice(None))
        return try_headings(outline, points[own], points[~own])

    def sighting(
        self,
        one: PredictedHull,
        position_sd: float = 0.0,
        yaw_sd: float = 0.0,
        anchor: complex = 0j,
    ) -> Found:
        """A track's latest pose. The SDs given gain the errors of pixels and of ripple."""
        vehicle, track, z, view = one.vehicle, one.track, one.z, one.view
        shimmer = self._settings.ripple * (self._water_level - z) * (1 - 1 / WATER_INDEX)
        sd = math.hypot(self._settings.pixel_sd / view.scale, shimmer / math.sqrt(2))
        sds = math.hypot(sd, position_sd), math.hypot(sd / track.outline.length, yaw_sd)
        pose = track.place.real, track.place.imag, z, view.dx_dz, view.dy_dz, track.yaw
        return [
            (vehicle, Sighting(track.stamp, self._index, *pose, *sds, anchor.real, anchor.imag))
        ]

    def _glance(self, stamp: float, image: Image, one: PredictedHull) -> Found | None:
        """None if a closer look is needed."""
        level = self._levels.get(one.vehicle)
        if level is None or (blob := self.finder.glance(image, one.window, level)) is None:
            return None
        if blob.cut and not self._wants_part(stamp, one):
            found = []
        elif not blob.cut and one.track.matches(shape := measure(blob, self._water_level - one.z)):
            found = self._see(stamp, one, shape)
        else:
            return None
        self.blobs.append(blob)
        return found

    def _resolve(self, stamp: float, owners: list[PredictedHull], pieces: list[Blob]) -> Found:
        """Measure a clear view directly. Fit outlines to a merged or part-hidden one."""
        blob, first, alone = pieces[0], owners[0], len(owners) == 1
        if alone and blob.cut and not self._wants_part(stamp, first):
            return []
        shape = measure(blob, self._water_level - first.z)
        if whole := alone and is_hull(blob, shape, self._settings):
            first.track.review_outline(shape)
            if first.track.matches(shape):
                return self._see(stamp, first, shape)
        merged = reduce(union, pieces)
        if alone and merged.cut:
            fits = [self._fit_part(first, merged)]
        else:
            fits = self._fit(owners, merged, [(one.place, one.yaw) for one in owners])
        found = []
        for one, fit in zip(owners, fits, strict=True):
            if fit:
                one.track.move(self._index, stamp, fit.place, fit.yaw, guessed=fit.yaw_sd > 1)
                found += self.sighting(one, fit.position_sd, fit.yaw_sd, fit.anchor)
        return self._see(stamp, first, shape) if whole and not found else found

    def _wants_part(self, stamp: float, one: PredictedHull) -> bool:
        wanted = self._settings.min_in_view < 1
        return wanted and not one.track.is_whole_elsewhere(self._index, stamp)

    def _fit_part(self, one: PredictedHull, blob: Blob) -> OutlineFit | None:
        """Fit a cut blob from this camera's last view, or else from the likeliest heading."""
        if blob.thickness < _THINNEST * one.view.scale:
            return None
        if one.track.is_followed_by(self._index) and (
            fit := self._fit([one], blob, [(one.place, one.yaw)])[0]
        ):
            return fit
        part = self.part(one.track.outline, blob, one.z)
        return self._fit([one], blob, [part.nearest(one.yaw, _HEADING_SD)])[0] if part else None

    def _fit(
        self, owners: list[PredictedHull], blob: Blob, poses: list[tuple[complex, float]]
    ) -> list[OutlineFit | None]:
        """Each outline, moved from a pose onto the blob's edge; None where it does not fit."""
        own = np.flatnonzero(self._inside(*blob.edge.T))  # the frame's edge is no hull's
        if len(own) < _LEAST_EDGE:
            return [None] * len(owners)
        some = own[:: len(own) // (_FIT_POINTS * len(owners)) + 1]
        edges = [blob.points(self._water_level - one.z, some) for one in owners]
        fits = fit_outlines([one.track.outline for one in owners], edges, poses)

        def convinces(one: PredictedHull, fit: OutlineFit) -> bool:
            if not blob.cut:
                return fit.support >= MIN_SUPPORT
            enough = fit.inliers >= _INLIERS and (
                len(owners) == 1 or fit.support >= _MERGED_AND_CUT
            )
            plausible = enough and one.is_near(fit) and self._in_view(one, fit.place, fit.yaw)
            return plausible and self._fills(one, fit, blob)

        return [fit if convinces(one, fit) else None for one, fit in zip(owners, fits, strict=True)]

    def _fills(self, one: PredictedHull, fit: OutlineFit, blob: Blob) -> bool:
        """Whether a cut blob reaches wherever the fitted outline lies inside the frame.

        A sliver of a hull's flat side fits almost as well if the outline slides along it.
        """
        corners = fit.place + one.track.outline.corners * cmath.rect(1.0, fit.yaw)
        u, v = self.finder.camera.project(corners.real, corners.imag, one.z)
        inside = self._inside(u, v, margin=_BLUR)
        gaps = (blob.gap(*pixel) for pixel in zip(u[inside], v[inside], strict=True))
        return max(gaps, default=0.0) < _UNSEEN_REACH * one.view.scale

    def _in_view(self, one: PredictedHull, place: complex, yaw: float) -> bool:
        """Whether enough of a hull is inside the frame, judging by a band along its axis."""
        if not self._settings.min_in_view:
            return True
        outline = one.track.outline
        side = cmath.rect(outline.half_width, yaw + math.pi / 2)
        band = np.linspace(*outline.ends(place, yaw), 20) + np.array([[side], [-side]])
        inside = self._inside(*self.finder.camera.project(band.real, band.imag, one.z))
        return bool(inside.mean() >= self._settings.min_in_view)

    def _inside(self, u: Any, v: Any, margin: float = 0.0) -> Any:
        right, bottom = (
            self.finder.camera.width - 1 - margin,
            self.finder.camera.height - 1 - margin,
        )
        return (u > margin) & (u < right) & (v > margin) & (v < bottom)

    def _see(self, stamp: float, one: PredictedHull, shape: HullShape) -> Found:
        doubt = one.track.mismatch(shape)
        one.track.see(self._index, stamp, shape, one.yaw)
        return self.sighting(one, 0.2 * doubt * one.track.outline.length, 0.1 * doubt)


def _claims(
    camera: int, stamp: float, expected: list[PredictedHull], blobs: list[Blob]
) -> dict[int, list[PredictedHull]]:
    """The owners of each blob: the vehicles to which it is nearest, less any clearly further."""
    claims: dict[int, list[tuple[float, PredictedHull]]] = {}
    for one in expected:
        gaps = [one.gap(blob) if one.track.may_own(camera, blob) else math.inf for blob in blobs]
        nearest, second, *_ = sorted([*gaps, math.inf])
        unsure = abs(stamp - one.track.seen) > _STALE and second < nearest + _CLEARLY_NEARER
        index = gaps.index(nearest)
        hidden = one.track.outline.length * blobs[index].cut  # its centre may be outside the frame
        if nearest < one.track.gate(camera, stamp) + hidden and not unsure:
            claims.setdefault(index, []).append((nearest, one))
    return {
        index: [one for gap, one in claim if gap < min(g for g, _ in claim) + _CLEARLY_NEARER]
        for index, claim in claims.items()
    }


def _overlap(one: PredictedHull, other: PredictedHull) -> bool:
    (left, top, right, bottom), (a, b, c, d) = one.window, other.window
    return left < c and a < right and top < d and b < bottom
