"""A film of a run: the tank from above with the field laid over it, as in the thesis's 5.6-5.8."""

import os
import textwrap
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import cv2
import numpy as np

from beluga_mab.analysis import charts, drawing, motion
from beluga_mab.analysis.errors import BagError
from beluga_mab.analysis.film_plan import (
    AMBER,
    INK,
    PAGE,
    RED,
    SOFT,
    WHITE,
    FilmPlan,
    bgr,
    width_of,
    write,
)
from beluga_mab.analysis.footage import SIZE, Footage
from beluga_mab.analysis.log import RunLog, columns
from beluga_mab.analysis.numerals import chance, number, within
from beluga_mab.analysis.origin import Origin
from beluga_mab.analysis.page import outcome
from beluga_mab.analysis.sampling import Sampling
from beluga_mab.analysis.summary import summarise
from beluga_mab.analysis.warnings import flags, list_troubles
from beluga_mab.common.records import Belief
from beluga_mab.common.topics import WAYPOINT, vehicle_name
from beluga_mab.perception.images import Image

FPS = 30
WIDTH, HEIGHT = 1280, 720
CODECS = {".mp4": "mp4v", ".webm": "VP80"}
TRAIL_S = 15.0

_PAUSE_S = 5.0
_LEFT = 745  # of the text beside the tank


class Film:
    """The frames of a run at `speed` times its own pace. Long gaps in the record are cut out.

    The tank is drawn, unless `footage` gives the cameras' view of it.
    """

    def __init__(
        self,
        log: RunLog,
        *,
        speed: float = 8.0,
        footage: Footage | None = None,
        origin: Origin | None = None,
    ) -> None:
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
        self._start, _ = motion.extent(log)
        self._odometers = [motion.odometer(t, -np.inf, np.inf) for t in tracks if len(t)]
        self._origin, self._policy = origin or Origin(), log.config.get("policy", "unknown")
        self._main = FilmPlan((360, 372), SIZE // 2, log.tank.radius)
        self._small = FilmPlan((875, 470), 120, log.tank.radius)
        self._cell = drawing.cell_size(sampling.points)
        self._limits = sampling.colour_limits()
        self._layer, self._heights = drawing.layers(sampling.points)
        self._zones, self._masks = log.keep_out, log.masks
        self._troubles = list_troubles(log, summary := summarise(log))
        self._flags, self._outcome = flags(log, self._troubles), outcome(summary)

    def __len__(self) -> int:
        return len(self._stamps)

    def __iter__(self) -> Iterator[Image]:
        sampling = self._sampling
        changes = [
            sorted(sample.stamp for sample in sampling.steps),
            np.maximum.accumulate([belief.stamp for belief in sampling.maps]).tolist(),
            np.maximum.accumulate([stamp for stamp, _ in self._masks]).tolist(),
        ]
        drawn, ground = [-1], np.empty(0, np.uint8)
        for stamp in self._stamps.tolist():
            poses = [np.searchsorted(track["stamp"], stamp + 1e-6) for track in self._tracks]
            heights = [
                t["z"][max(n - 1, 0)] for t, n in zip(self._tracks, poses, strict=True) if len(t)
            ]
            layer = self._layer_at(heights[0])
            known = np.inf if stamp == self._stamps[-1] else stamp + 1e-6
            moment = [*(bisect_right(stamps, known) for stamps in changes), layer]
            if moment != drawn:
                drawn, ground = moment, self._ground(*moment)
            image = ground.copy()
            if self._footage:
                self._footage.blend(image[self._main.box], stamp)
            flown = sum(np.interp(stamp, m["stamp"], m["distance"]) for m in self._odometers)
            write(image, f"{stamp - self._start:.0f} s", _LEFT, 198, 1.1, INK)
            write(image, number(flown, "m"), _LEFT, 276, 1.1, INK)
            for vehicle in range(len(self._tracks)):
                self._vehicle(image, vehicle, stamp, layer)
            self._trouble(image, known)
            yield image

    def _layer_at(self, z: float) -> int:
        return int(np.abs(self._heights - z).argmin()) if len(self._heights) else 0

    def _ground(self, steps: int, maps: int, masks: int, layer: int) -> Image:
        """All that changes only with a sample, a mask or the first vehicle's layer."""
        sampling, here = self._sampling, self._layer == layer
        belief = sampling.maps[maps - 1] if maps and sampling.answers else None
        mean = np.array(belief.mean) if belief else None
        image = np.empty((HEIGHT, WIDTH, 3), np.uint8)
        cv2.rectangle(image, (0, 0), (WIDTH, HEIGHT), bgr(PAGE), -1)
        truth = sampling.truth_at(sampling.steps[steps - 1].stamp if steps else 0.0)
        known, (true_limits, limits) = truth is not None, self._limits
        main = (truth, true_limits) if known else (mean, limits)
        masked = [arm for arm in self._masks[masks - 1][1] if arm < len(here)] if masks else []
        for plan, (values, ends) in ((self._main, main), (self._small, (mean, limits))):
            shown = here & (values is not None)
            colours = drawing.shade([] if values is None else values[shown], ends)
            plan.map(image, sampling.points[shown], colours, self._cell)
            if self._zones:
                plan.zones(image, self._zones)
            for arm in filter(here.__getitem__, masked):
                plan.cross(image, sampling.points[arm], self._cell / 5)
            if belief and steps and here[belief.best]:
                size = max(self._cell * 0.44, 0.2)
                plan.circle(image, sampling.points[belief.best], size, WHITE, 2)
        places = sampling.places[:steps][here[sampling.sequence[:steps]]]
        for place, visits in Counter(map(tuple, places.tolist())).items():
            size = min(0.025 * np.sqrt(visits), self._cell * 0.36)
            self._main.circle(image, place, size + 0.01, PAGE)
            self._main.circle(image, place, size, WHITE)
        self._main.axes(image)
        height = f" at {self._heights[layer]:.2f} m" if len(self._heights) > 1 else ""
        write(image, ("True field" if known else "Belief") + height, 24, 32, 0.7, INK)
        write(image, "Belief" + height, _LEFT, 330, 0.7, INK)
        if known:
            self._scale(image, true_limits, 560, 18, 150)
        if belief:
            self._scale(image, limits, _LEFT + 30, 602, 200)
        self._captions(image, steps, belief if steps else None)
        return image

    def _scale(self, image: Image, limits: drawing.Limits, x: int, y: int, width: int) -> None:
        image[y : y + 12, x : x + width] = drawing.shade(range(width), (0, width))[:, ::-1] * 255
        low, high = (within(limit, limits) for limit in limits)
        middle = x + width // 2
        write(image, low, min(x, middle - 6 - width_of(low, 0.5)), y + 32, 0.5)
        write(image, high, max(x + width - width_of(high, 0.5), middle + 6), y + 32, 0.5)

    def _captions(self, image: Image, steps: int, belief: Belief | None) -> None:
        sampling, unit = self._sampling, self._sampling.source.unit
        name, date = self._origin
        write(image, f"Beluga search: {name}" if name else "Beluga search", _LEFT, 52, 1.0, INK)
        write(image, ", ".join(filter(None, [date, f"at {self._speed:g}x speed"])), _LEFT, 80, 0.5)
        sought = f"the {'lowest' if sampling.minimise else 'highest'} value"
        write(image, f"Seeking {sought}{unit and f' ({unit})'} by {self._policy}", _LEFT, 102, 0.5)
        write(image, self._outcome.capitalize(), _LEFT, 124, 0.5, AMBER if self._troubles else SOFT)
        figures = {
            "Time": "",
            "Samples": f"{steps} of {len(sampling.steps)}",
            "Flown": "",
            "Regret": number(None if sampling.truth is None else self._regret[steps]),
        }
        for index, (label, figure) in enumerate(figures.items()):
            x, y = _LEFT + index % 2 * 250, 164 + index // 2 * 78
            write(image, label, x, y)
            write(image, figure, x, y + 34, 1.1, INK, room=280)
        write(image, "Answer (ring)", 1040, 380)
        if belief:
            place = sampling.points[belief.best, : 2 + (len(self._heights) > 1)]
            write(image, ", ".join(f"{axis:z.1f}" for axis in place) + " m", 1040, 410, 0.8, INK)
            write(image, "Probability", 1040, 448)
            write(image, chance(belief.probability), 1040, 478, 0.8, INK)
        else:
            write(image, "none", 1040, 410, 0.8, INK)
        key = ["Dots: samples taken", *["Crosses: arms left out"] * any(a for _, a in self._masks)]
        key += ["Black: keep-out zones"] * bool(self._zones)
        key += ["Hollow: at another height"] * (len(self._heights) > 1)
        for index, text in enumerate(key):
            write(image, text, 1040, 530 + 22 * index, 0.5)

    def _trouble(self, image: Image, stamp: float) -> None:
        """A flag for each warning so far, and the text of the latest."""
        past = [flag for flag in self._flags if flag.stamp <= stamp]
        for place, warning in {flag.place: flag.number for flag in past if flag.place}.items():
            self._main.tag(image, place, str(warning), RED)
        if past:
            text = f"{past[-1].number}. {self._troubles[past[-1].number - 1].text}"
            for index, line in enumerate(textwrap.wrap(text, 56, max_lines=2, placeholder="...")):
                write(image, line, _LEFT, 676 + 22 * index, 0.5, AMBER)

    def _vehicle(self, image: Image, vehicle: int, stamp: float, layer: int) -> None:
        track, goals = self._tracks[vehicle], self._goals[vehicle]
        colour = drawing.vehicle_colour(vehicle)
        first, last = np.searchsorted(track["stamp"], [stamp - TRAIL_S, stamp + 1e-6])
        if not last:
            return
        path, pose = track[: last : 6 * (1 + len(track) // 60_000)], track[last - 1]
        self._main.line(image, columns(path, "x", "y"), colour, 1)
        if first < last:
            for shade, width in ((PAGE, 5), (colour, 3)):
                self._main.line(image, columns(track[first:last], "x", "y")[::-3], shade, width)
        if goal := np.searchsorted(goals["stamp"], stamp):
            self._main.circle(image, columns(goals, "x", "y")[goal - 1], 0.15, colour, 2)
        if not self._footage:
            self._main.hull(image, pose, colour, hollow=self._layer_at(pose["z"]) != layer)
        if len(self._tracks) > 1:
            self._main.tag(image, (pose["x"], pose["y"]), vehicle_name(vehicle), rise=34)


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
