"""A film of a run: the tank from above with the field laid over it, as in the thesis's 5.6-5.8."""

import os
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from beluga_mab.analysis import charts, drawing, motion
from beluga_mab.analysis.errors import BagError
from beluga_mab.analysis.footage import SIZE, Footage
from beluga_mab.analysis.log import Array, RunLog, columns
from beluga_mab.analysis.page import number
from beluga_mab.analysis.sampling import Sampling
from beluga_mab.common.topics import WAYPOINT
from beluga_mab.perception.images import Image

FPS = 30
WIDTH, HEIGHT = 1280, 720
CODECS = {".mp4": "mp4v", ".webm": "VP80"}
TRAIL_S = 15.0

_PAGE, _WATER, _INK, _SOFT, _WHITE = "10161d", "24384a", "e6ecf2", "9aa8b6", "ffffff"
_SHIFT = 4  # fractional bits in OpenCV's coordinates
_PAUSE_S = 5.0


def _bgr(colour: str) -> tuple[int, ...]:
    return drawing.rgb(colour)[::-1]


def _text(image: Image, text: str, x: int, y: int, size: float = 0.6, colour: str = _SOFT) -> None:
    cv2.putText(image, text, (x, y), cv2.FONT_HERSHEY_DUPLEX, size, _bgr(colour), 1, cv2.LINE_AA)


class _Plan:
    """A round view of the tank within the frame, drawn on in metres."""

    def __init__(self, centre: tuple[int, int], pixels: int, radius: float) -> None:
        self.box = tuple(slice(middle - pixels, middle + pixels) for middle in centre[::-1])
        self._centre, self._scale, self._radius = centre, pixels / radius, radius

    def _pixels(self, points: Any) -> Any:
        places = np.asarray(points)[..., :2] * (self._scale, -self._scale) + self._centre
        return (places.clip(-1e4, 1e4) * (1 << _SHIFT)).round().astype(np.int32)

    def circle(self, image: Image, point: Any, radius: float, colour: str, width: int = -1) -> None:
        centre, size = self._pixels(point).tolist(), round(radius * self._scale * (1 << _SHIFT))
        cv2.circle(image, centre, size, _bgr(colour), width, cv2.LINE_AA, _SHIFT)

    def line(self, image: Image, points: Any, colour: str, width: int) -> None:
        cv2.polylines(
            image, [self._pixels(points)], False, _bgr(colour), width, cv2.LINE_AA, _SHIFT
        )

    def hull(self, image: Image, pose: np.void, colour: str) -> None:
        cos, sin = np.cos(pose["yaw"]), np.sin(pose["yaw"])
        hull = drawing.hull_outline()
        outline = np.array([*hull, hull[0]]) @ [[cos, sin], [-sin, cos]]
        outline += pose["x"], pose["y"]
        cv2.fillPoly(image, [self._pixels(outline)], _bgr(colour), cv2.LINE_AA, _SHIFT)
        self.line(image, outline, _WHITE, 1)

    def map(self, image: Image, points: Array, colours: Array, cell: float) -> None:
        self.circle(image, (0, 0), self._radius, _WATER)
        half = cell / 2 - (1 / self._scale if cell * self._scale > 20 else 0)
        corners = (self._pixels(points[:, :2] + side * half) >> _SHIFT for side in (-1, 1))
        tints = colours[:, ::-1] * 255 * 0.85 + np.array(_bgr(_WATER)) * 0.15
        for low, high, tint in zip(*(c.tolist() for c in corners), tints.tolist(), strict=True):
            cv2.rectangle(image, low, high, tint, -1)
        turn = np.radians(np.arange(361))
        self.line(image, self._radius * np.column_stack([np.cos(turn), np.sin(turn)]), _SOFT, 2)


class Film:
    """The frames of a run at `speed` times its own pace. Long gaps in the record are cut out.

    The tank is drawn, unless `footage` gives the cameras' view of it.
    """

    def __init__(self, log: RunLog, *, speed: float = 8.0, footage: Footage | None = None) -> None:
        self._footage = footage
        fleet = range(log.vehicles)
        tracks = [motion.in_order(motion.track(log, vehicle)) for vehicle in fleet]
        stamps = np.unique(np.concatenate([track["stamp"] for track in tracks]))
        if not len(stamps):
            raise BagError("there is nothing to film: the bag has no odometry")
        clock = np.cumsum(np.diff(stamps, prepend=stamps[0]).clip(max=_PAUSE_S))
        self._stamps = np.interp(np.arange(0, clock[-1] + speed / FPS, speed / FPS), clock, stamps)
        self._speed, self._tracks = speed, tracks
        self._goals = [motion.in_order(log.rows(WAYPOINT, v, "x", "y")) for v in fleet]
        self._sampling = sampling = Sampling(log)
        _, self._regret = charts.regret(sampling).T
        _, self._flown = charts.flown(log, sampling).T
        self._title = f"policy {log.config.get('policy', 'unknown')}"
        self._main = _Plan((360, 372), SIZE // 2, log.tank.radius)
        self._small = _Plan((885, 500), 140, log.tank.radius)
        self._cell = drawing.cell_size(sampling.points)
        means = (belief.mean for belief in sampling.maps[-1:])
        self._limits = drawing.span(sampling.truth_at(0.0), sampling.truth, *means)
        layer, heights = drawing.layers(sampling.points)
        shown = layer[sampling.maps[-1].best] if sampling.maps else 0
        self._shown = layer == shown
        self._height = f" at {heights[shown]:.2f} m" if len(heights) > 1 else ""

    def __len__(self) -> int:
        return len(self._stamps)

    def __iter__(self) -> Iterator[Image]:
        sampling = self._sampling
        taken = sorted(sample.stamp for sample in sampling.steps)
        mapped = np.maximum.accumulate([belief.stamp for belief in sampling.maps]).tolist()
        drawn, ground = (-1, -1), np.empty(0, np.uint8)
        for stamp in self._stamps.tolist():
            moment = bisect_right(taken, stamp + 1e-6), bisect_right(mapped, stamp + 1e-6)
            if moment != drawn:
                drawn, ground = moment, self._ground(*moment)
            image = ground.copy()
            if self._footage:
                self._footage.blend(image[self._main.box], stamp)
            _text(image, f"{stamp - self._stamps[0]:.0f} s", 745, 178, 1.1, _INK)
            for vehicle in range(len(self._tracks)):
                self._vehicle(image, vehicle, stamp)
            yield image

    def _ground(self, steps: int, maps: int) -> Image:
        """All that changes only with a sample."""
        sampling = self._sampling
        belief = sampling.maps[maps - 1] if maps else None
        mean = np.array(belief.mean) if belief else None
        image = np.empty((HEIGHT, WIDTH, 3), np.uint8)
        cv2.rectangle(image, (0, 0), (WIDTH, HEIGHT), _bgr(_PAGE), -1)
        truth = sampling.truth_at(sampling.steps[steps - 1].stamp if steps else 0.0)
        known = truth is not None
        for plan, values in ((self._main, truth if known else mean), (self._small, mean)):
            shown = self._shown & (values is not None)
            colours = drawing.shade([] if values is None else values[shown], self._limits)
            plan.map(image, sampling.points[shown], colours, self._cell)
            if belief and steps:
                plan.circle(
                    image, sampling.points[belief.best], max(self._cell * 0.44, 0.2), _WHITE, 2
                )
        for place, visits in Counter(map(tuple, sampling.places[:steps].tolist())).items():
            size = min(0.025 * np.sqrt(visits), self._cell * 0.36)
            self._main.circle(image, place, size + 0.01, _PAGE)
            self._main.circle(image, place, size, _WHITE)
        _text(image, ("True field" if known else "Belief") + self._height, 24, 40, 0.7, _INK)
        _text(image, "Beluga search", 745, 62, 1.2, _INK)
        _text(image, f"{self._title}, at {self._speed:g}x speed", 745, 96)
        figures = {
            "Time": "",
            "Samples": f"{steps} of {len(sampling.steps)}",
            "Flown": number(self._flown[steps - 1] if steps and len(self._flown) else 0, "m"),
            "Regret": number(self._regret[steps] if known else None),
        }
        for index, (label, figure) in enumerate(figures.items()):
            x, y = 745 + index % 2 * 250, 142 + index // 2 * 84
            _text(image, label, x, y)
            _text(image, figure, x, y + 36, 1.1, _INK)
        _text(image, "Belief" + self._height, 745, 340, 0.7, _INK)
        if belief and steps:
            x, y = sampling.points[belief.best, :2]
            _text(image, "Answer (ring)", 1060, 450)
            _text(image, f"{x:.1f}, {y:.1f} m", 1060, 482, 0.8, _INK)
            _text(image, "Probability", 1060, 530)
            _text(image, number(belief.probability, digits=2), 1060, 562, 0.8, _INK)
        image[672:684, 795:975] = drawing.shade(np.linspace(0, 1, 180), (0, 1))[:, ::-1] * 255
        _text(image, number(self._limits[0]), 795, 706, 0.5)
        _text(image, number(self._limits[1]), 945, 706, 0.5)
        _text(image, "Dots: samples taken", 24, 706, 0.5)
        return image

    def _vehicle(self, image: Image, vehicle: int, stamp: float) -> None:
        track, goals = self._tracks[vehicle], self._goals[vehicle]
        colour = drawing.vehicle_colour(vehicle)
        first, last = np.searchsorted(track["stamp"], [stamp - TRAIL_S, stamp + 1e-6])
        if not last:
            return
        path = track[: last : 6 * (1 + len(track) // 60_000)]
        self._main.line(image, columns(path, "x", "y"), colour, 1)
        if first < last:
            self._main.line(image, columns(track[first:last], "x", "y")[::-3], colour, 3)
        if goal := np.searchsorted(goals["stamp"], stamp):
            self._main.circle(image, columns(goals, "x", "y")[goal - 1], 0.15, colour, 2)
        if not self._footage:
            self._main.hull(image, track[last - 1], colour)


def write_film(frames: Iterable[Image], path: Path) -> None:
    """Encode frames as the kind of file that `path` names, which appears only when it is whole."""
    partial = path.with_stem(f".{path.stem}.partial")
    codec = cv2.VideoWriter.fourcc(*CODECS[path.suffix])
    folder = os.open(path.parent, os.O_RDONLY)  # a name that is not UTF-8 would crash OpenCV
    name = f"/proc/self/fd/{folder}/{partial.name}"
    writer = cv2.VideoWriter(name, cv2.CAP_FFMPEG, codec, FPS, (WIDTH, HEIGHT))
    os.close(folder)
    try:
        if not writer.isOpened():
            raise OSError(f"{path}: OpenCV cannot write this film; is it built with FFmpeg?")
        for frame in frames:
            writer.write(frame)
        writer.release()
        partial.replace(path)
    finally:
        writer.release()
        partial.unlink(missing_ok=True)
