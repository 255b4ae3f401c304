"""Finds the patches of the marker's colour in one camera's frames."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import cv2
import numpy as np

from beluga_mab.perception.colour.blobs import Blob, convex_corners, union
from beluga_mab.perception.colour.hull_colour import ZERO, HullColour
from beluga_mab.perception.images import Image
from beluga_mab.perception.tank_view import TankView

MAX_BLOBS = 40

_SCAN_FOCAL = 125  # focal length, in pixels, to which a frame is shrunk for a scan
_BRIDGE = 0.006  # half the widest gap, over the focal length, that still leaves a blob whole
_MIN_PIXELS, _MAX_EDGE = 6, 30_000
_MIN_CONTRAST = 18  # levels of score between a blob and the water just around it
_RIM, _PALE_RIM = 0.15, 0.3  # metres inside the wall where a blob's middle may be on the rim
_GREY_WATER = 15  # water that scores further below zero has the opposite cast, and so will a hull
_FAINTER = 0.85  # share of a known hull's level, which is half-way to its colour
_CLUTTER = 0.5  # share of a blob's level, below which another is no piece of the same thing
_GLARE = 150  # level above which all three channels are, in a lamp's reflection
_WIDEST_GLARE = 0.06  # over the focal length


class Window(NamedTuple):
    """A rectangle of pixels. `right` and `bottom` lie just outside it."""

    left: int
    top: int
    right: int
    bottom: int

    def padded(self, pad: int) -> "Window":
        """The same, with so many more pixels on each side."""
        return Window(self.left - pad, self.top - pad, self.right + pad, self.bottom + pad)


class BlobFinder:
    """Looks only at pixels whose rays enter the water inside the tank's wall."""

    def __init__(self, view: TankView, marker: HullColour) -> None:
        self.view, self.camera, self.mask, self._marker = view, view.camera, view.mask, marker
        self._step = max(round(self.camera.lens.fx / _SCAN_FOCAL), 1)
        self._small_mask = self._shrink(self.mask)
        self._bridge = max(round(_BRIDGE * self.camera.lens.fx), 1)
        self._kernel = np.ones((2 * self._bridge + 1,) * 2, np.uint8)
        self._water = [1.0, 1.0, 1.0]
        self._seed = ZERO + marker.threshold

    def scan(self, image: Image, *, level: float = 0.0) -> list[Window]:
        """Windows worth a closer look, from a shrunken frame. Also notes the water's colour."""
        small = self._shrink(image)
        score = self._marker.score(small)
        *self._water, _ = cv2.mean(small, self._small_mask)
        cast = cv2.mean(score, self._small_mask)[0] - ZERO
        allowance = max(cast, 0) + 0.6 * min(cast + _GREY_WATER, 0)
        self._seed = ZERO + self._marker.threshold + allowance
        seeds = _above(cv2.blur(score, (2, 2)), self._least(level))
        boxes = [cv2.boundingRect(piece) for piece in _contours(seeds & self._small_mask)]
        boxes = sorted((box for box in boxes if _area(*box) > 2), key=lambda box: -_area(*box))
        step, pad = self._step, round(_WIDEST_GLARE * self.camera.lens.fx)
        return [
            Window(x * step, y * step, (x + w) * step, (y + h) * step).padded(pad)
            for x, y, w, h in boxes[:MAX_BLOBS]
        ]

    def find(self, image: Image, windows: Iterable[Window], *, level: float = 0.0) -> list[Blob]:
        """The blobs that reach into any window, each whole and once.

        Given the `level` of an earlier blob, whatever is much fainter than that one is passed over.
        """
        seed, faintest = self._least(level), _faintest(level)
        pending, done, blobs = list(windows), set[Window](), []
        searched: list[Window] = []
        while pending and len(searched) < 2 * MAX_BLOBS:
            left, top, right, bottom = window = self._clip(pending.pop(0))
            if min(right - left, bottom - top) < 3 or any(_holds(w, window) for w in searched):
                continue
            searched.append(window)
            patch = image[top:bottom, left:right]
            score = cv2.GaussianBlur(self._marker.score(patch), (3, 3), 0)
            for (x, y, w, h), region in self._regions(
                score, self.mask[top:bottom, left:right], seed
            ):
                box = Window(left + x, top + y, left + x + w, top + y + h)
                if self._spills(box, window):
                    pad = max(w, h, 10 * self._bridge)
                    pending.append(box.padded(pad))
                elif box not in done and len(done) < MAX_BLOBS:
                    done.add(box)
                    crop = np.s_[y : y + h, x : x + w]
                    if blob := self._trace(patch[crop], score[crop], region, box, faintest):
                        blobs.append(blob)
        return self._join(image, blobs) if len(blobs) > 1 else blobs

    def glance(self, image: Image, window: Window, level: float) -> Blob | None:
        """The corners of all that exceeds an earlier blob's level, if the window holds it whole."""
        left, top, right, bottom = window = self._clip(window)
        if min(right - left, bottom - top) < 3:
            return None
        score = cv2.GaussianBlur(self._marker.score(image[top:bottom, left:right]), (3, 3), 0)
        mask = _above(score, level)
        found, _ = cv2.findContours(
            mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE, offset=(left, top)
        )
        if not (pieces := [piece for piece in found if len(piece) > 3]):
            return None
        corners = cv2.convexHull(np.concatenate(pieces))
        x, y, w, h = cv2.boundingRect(corners)
        if self._spills(box := Window(x, y, x + w, y + h), window):
            return None
        edge = corners.astype(np.float32)
        return Blob(
            edge.reshape(-1, 2), self.view.rays(edge), slice(None), level, self._is_cut(box)
        )

    def _least(self, level: float) -> float:
        return max(self._seed, _faintest(level))

    def _clip(self, window: Window) -> Window:
        (left, top, right, bottom), (height, width) = window, self.mask.shape
        return Window(max(left, 0), max(top, 0), min(right, width), min(bottom, height))

    def _spills(self, box: Window, window: Window) -> bool:
        """Whether a box touches a side of its window that is not a side of the frame."""
        (left, top, right, bottom), (height, width) = window, self.mask.shape
        across = box.left == left > 0 or box.right == right < width
        return across or box.top == top > 0 or box.bottom == bottom < height

    def _is_cut(self, box: Window) -> bool:
        height, width = self.mask.shape
        return box.left == 0 or box.top == 0 or box.right == width or box.bottom == height

    def _join(self, image: Image, blobs: list[Blob]) -> list[Blob]:
        """Drop what two windows both found, and join pieces that nothing but glare divides."""
        joined: list[Blob] = []
        for blob in sorted(blobs, key=lambda blob: -len(blob.edge)):
            middle = blob.edge.mean(axis=0).tolist()
            for index, other in enumerate(joined):
                if _is_clutter(other, beside=blob):
                    continue
                if not other.gap(*middle):
                    break
                alike = not (other.pale or _is_clutter(blob, beside=other))
                if alike and self._glare_divides(image, blob, other):
                    joined[index] = union(other, blob)
                    break
            else:
                joined.append(blob)
        return joined

    def _glare_divides(self, image: Image, one: Blob, other: Blob) -> bool:
        (x, y, w, h), (a, b, c, d) = (cv2.boundingRect(blob.wrapping) for blob in (one, other))
        widest = _WIDEST_GLARE * self.camera.lens.fx
        if max(a - x - w, x - a - c, b - y - h, y - b - d) > widest:
            return False
        line = np.linspace(one.edge.mean(axis=0), other.edge.mean(axis=0), 24).tolist()
        between = [(round(v), round(u)) for u, v in line if one.gap(u, v) and other.gap(u, v)]
        return bool(between) and np.median([image[at].min() for at in between]) > _GLARE

    def _shrink(self, image: Image) -> Image:
        size = self.camera.width // self._step, self.camera.height // self._step
        return np.asarray(cv2.resize(image, size, interpolation=cv2.INTER_NEAREST))

    def _regions(self, score: Any, mask: Image, seed: float) -> Iterator[tuple[Any, Image]]:
        """The box and the mask of each group of coloured pixels, with a margin of water."""
        seeds = _above(score, seed) & mask
        grown: Any = cv2.dilate(seeds, self._kernel)
        groups = _contours(grown)
        for group in groups:
            x, y, w, h = box = cv2.boundingRect(group)
            if max(w, h) < 2 * self._bridge + 5:
                continue
            region = grown[y : y + h, x : x + w]
            if len(groups) > 1:
                region = cv2.drawContours(
                    np.zeros_like(region), [group], 0, 255, -1, offset=(-x, -y)
                )
            yield box, region & mask[y : y + h, x : x + w]

    def _trace(
        self, patch: Image, score: Any, region: Image, box: Window, faintest: float
    ) -> Blob | None:
        """The blob whose edge lies half-way between a region's colour and the water's."""
        inside = score & region
        level = max(self._seed, ZERO + (cv2.minMaxLoc(inside)[1] - ZERO) / 3)
        core = _above(inside, level)
        if cv2.countNonZero(core) < _MIN_PIXELS:
            return None
        red, green, blue, _ = cv2.mean(patch, core)
        if not self._marker.matches((red, green, blue), self._water):
            return None
        high, low = cv2.mean(score, core)[0], cv2.mean(score, region ^ core)[0]
        if high - low < _MIN_CONTRAST or high < faintest:  # a few vivid specks are not enough
            return None
        level = max((high + low) / 2, self._seed - 4)
        fine = _above(cv2.resize(inside, None, fx=2, fy=2), level)
        pieces = [piece for piece in _contours(fine, every=True) if len(piece) > 2 * _MIN_PIXELS]
        if not 0 < sum(map(len, pieces)) < _MAX_EDGE:
            return None
        cells = np.concatenate(pieces)
        corners = convex_corners(cells)
        solidity = cv2.countNonZero(fine) / (cv2.contourArea(cells[corners]) + len(cells) / 2)
        edge = cells.astype(np.float32) * 0.5 + (np.array((box.left, box.top), np.float32) - 0.25)
        x, y, w, h = cv2.boundingRect(edge + 0.5)
        cut, colour = self._is_cut(Window(x, y, x + w, y + h)), (red, green, blue)
        pale = self._marker.is_pale(colour)
        blob = Blob(
            edge.reshape(-1, 2), self.view.rays(edge), corners, level, cut, solidity, colour, pale
        )
        glare = cv2.bitwise_and(
            cv2.inRange(patch, np.full(3, _GLARE), np.full(3, 255)), region ^ core
        )
        if (spots := cv2.findNonZero(glare)) is not None:
            away = blob.edge - (box.left, box.top) - spots.reshape(-1, 2).mean(axis=0)
            blob = blob._replace(dazzled=int(np.hypot(*away.T).argmin()))
        surface, _ = blob.ray
        return blob if abs(surface) < self.view.radius - (_PALE_RIM if pale else _RIM) else None


def _faintest(level: float) -> float:
    """The least score that a hull may have, if one was last seen with its edge at `level`."""
    return ZERO + _FAINTER * (level - ZERO)


def _is_clutter(blob: Blob, *, beside: Blob) -> bool:
    return blob.level - ZERO < _CLUTTER * (beside.level - ZERO)


def _above(score: Any, level: float) -> Image:
    return np.asarray(cv2.threshold(score, level, 255, cv2.THRESH_BINARY)[1])


def _contours(mask: Any, *, every: bool = False) -> Any:
    method = cv2.CHAIN_APPROX_NONE if every else cv2.CHAIN_APPROX_SIMPLE
    return cv2.findContours(mask, cv2.RETR_EXTERNAL, method)[0]


def _holds(outer: Window, inner: Window) -> bool:
    across = outer.left <= inner.left and outer.right >= inner.right
    return across and outer.top <= inner.top and outer.bottom >= inner.bottom


def _area(x: int, y: int, width: int, height: int) -> int:
    return width * height
