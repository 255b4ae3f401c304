"""The tank from above, drawn into a film's frames with OpenCV."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np

from beluga_mab.analysis import drawing
from beluga_mab.analysis.log import Array
from beluga_mab.perception.images import Image

PAGE, WATER, INK, SOFT, WHITE = "10161d", "24384a", "e6ecf2", "9aa8b6", "ffffff"
RED, AMBER = "b3261e", "f0b040"

_FONT = cv2.FONT_HERSHEY_DUPLEX
_SHIFT = 4  # fractional bits in OpenCV's coordinates


def bgr(colour: str) -> tuple[int, ...]:
    """A hexadecimal colour in OpenCV's order."""
    return drawing.rgb(colour)[::-1]


def width_of(text: str, size: float) -> int:
    """The pixels that `write` takes for a text."""
    return int(cv2.getTextSize(text, _FONT, size, 1)[0][0])


def write(
    image: Image, text: str, x: int, y: int, size: float = 0.6, colour: str = SOFT, room: int = 520
) -> None:
    """A line of text from (x, y), cut short if it needs more pixels than `room`."""
    text = "".join(letter if letter.isprintable() else " " for letter in text[:200])
    while width_of(text, size) > room:
        text = text[:-4] + "..."
    cv2.putText(image, text, (x, y), _FONT, size, bgr(colour), 1, cv2.LINE_AA)


class FilmPlan:
    """A round view of the tank within the frame, drawn on in metres."""

    def __init__(self, centre: tuple[int, int], pixels: int, radius: float) -> None:
        self.box = tuple(slice(middle - pixels, middle + pixels) for middle in centre[::-1])
        self._centre, self._scale, self._radius = centre, pixels / radius, radius

    def _pixels(self, points: Any) -> Any:
        places = np.asarray(points)[..., :2] * (self._scale, -self._scale) + self._centre
        return (places.clip(-1e4, 1e4) * (1 << _SHIFT)).round().astype(np.int32)

    def circle(self, image: Image, point: Any, radius: float, colour: str, width: int = -1) -> None:
        """A circle, which is filled unless it has a `width`."""
        centre, size = self._pixels(point).tolist(), round(radius * self._scale * (1 << _SHIFT))
        cv2.circle(image, centre, size, bgr(colour), width, cv2.LINE_AA, _SHIFT)

    def line(self, image: Image, points: Any, colour: str, width: int) -> None:
        """A line through rows of x and y."""
        cv2.polylines(image, [self._pixels(points)], False, bgr(colour), width, cv2.LINE_AA, _SHIFT)

    def hull(self, image: Image, pose: np.void, colour: str, *, hollow: bool) -> None:
        """A vehicle."""
        cos, sin = np.cos(pose["yaw"]), np.sin(pose["yaw"])
        hull = drawing.hull_outline()
        outline = np.array([*hull, hull[0]]) @ [[cos, sin], [-sin, cos]]
        outline += pose["x"], pose["y"]
        if hollow:
            self.line(image, outline, colour, 2)
        else:
            cv2.fillPoly(image, [self._pixels(outline)], bgr(colour), cv2.LINE_AA, _SHIFT)
            self.line(image, outline, WHITE, 1)

    def tag(self, image: Image, point: Any, text: str, ground: str = PAGE, rise: int = 0) -> None:
        """White text in a box, `rise` pixels above a point."""
        x, y = ((self._pixels(point) >> _SHIFT) - (0, rise)).tolist()
        half = width_of(text, 0.5) // 2
        cv2.rectangle(image, (x - half - 4, y - 10), (x + half + 4, y + 9), bgr(ground), -1)
        write(image, text, x - half, y + 5, 0.5, WHITE)

    def cross(self, image: Image, point: Any, size: float) -> None:
        """The mark of an arm that is left out."""
        for colour, width in ((PAGE, 4), (WHITE, 2)):
            for corner in np.array([(size, size), (size, -size)]):
                self.line(image, [point[:2] - corner, point[:2] + corner], colour, width)

    def zones(self, image: Image, zones: Sequence[tuple[float, float, float]]) -> None:
        """The parts of keep-out zones that lie in the tank, named where there is room."""
        drawn, inside = image.copy(), np.zeros_like(image)
        self.circle(inside, (0, 0), self._radius, WHITE)
        for x, y, radius in zones:
            self.circle(drawn, (x, y), radius, PAGE)
            self.circle(drawn, (x, y), radius, SOFT, 2)
            if radius * self._scale > 40:
                self.tag(drawn, (x, y), "keep out")
        np.copyto(image, drawn, where=inside > 0)

    def axes(self, image: Image) -> None:
        """Arrows for x and y in the lower left corner, whose length gives the scale."""
        metres = max(1, round(self._radius / 4))
        corner = np.full(2, -self._radius)
        start = (self._pixels(corner) >> _SHIFT).tolist()
        for name, step in (("x", (metres, 0)), ("y", (0, metres))):
            x, y = (self._pixels(corner + step) >> _SHIFT).tolist()
            cv2.arrowedLine(image, start, (x, y), bgr(SOFT), 1, cv2.LINE_AA)
            shift = (6, 5) if name == "x" else (-22, -8)
            write(image, f"{name}, {metres} m", x + shift[0], y + shift[1], 0.5)

    def map(self, image: Image, points: Array, colours: Array, cell: float) -> None:
        """The water, a square of each colour at each point, and the wall."""
        self.circle(image, (0, 0), self._radius, WATER)
        half = cell / 2 - (1 / self._scale if cell * self._scale > 20 else 0)
        corners = (self._pixels(points[:, :2] + side * half) >> _SHIFT for side in (-1, 1))
        tints = colours[:, ::-1] * 255 * 0.85 + np.array(bgr(WATER)) * 0.15
        for low, high, tint in zip(*(c.tolist() for c in corners), tints.tolist(), strict=True):
            cv2.rectangle(image, low, high, tint, -1)
        turn = np.radians(np.arange(361))
        self.line(image, self._radius * np.column_stack([np.cos(turn), np.sin(turn)]), SOFT, 2)
