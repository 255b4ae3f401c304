"""The hulls in one frame, with no history: what the tracker sees before it follows anything."""

import cmath
import math
from typing import NamedTuple

import numpy as np

from beluga_mab.common.errors import InputError
from beluga_mab.perception.colour.blob_finder import BlobFinder
from beluga_mab.perception.colour.blobs import Blob
from beluga_mab.perception.colour.hull_colour import ZERO, HullColour, chroma
from beluga_mab.perception.colour.hull_shape import Hull, find_hulls
from beluga_mab.perception.images import Image
from beluga_mab.perception.settings import TrackerSettings
from beluga_mab.perception.tank_view import TankView

_HUES = range(0, 360, 30)


class LocatedHulls(NamedTuple):
    """The hulls, largest first, among all blobs of the marker's colour."""

    hulls: list[Hull]
    blobs: list[Blob]


def locate(image: Image, view: TankView, colour: HullColour, *, height: float) -> LocatedHulls:
    """The hulls in an RGB frame, if their tops are `height` above the floor."""
    finder, settings = BlobFinder(view, colour), TrackerSettings()
    blobs = finder.find(image, finder.scan(image))
    hulls = find_hulls(blobs, max(view.camera.water_level - height, 0), settings)
    return LocatedHulls(sorted(hulls, key=lambda hull: -hull.shape.area), blobs)


def learn_colour(
    image: Image, view: TankView, *, height: float, pixel: tuple[int, int] | None
) -> HullColour:
    """The colour of the hull at `pixel`, or else of the most vivid hull of any hue."""
    colours = [
        blob.colour
        for hue in _HUES
        for blob, _ in locate(image, view, HullColour(hue=hue), height=height).hulls
        if (not blob.pale if pixel is None else blob.gap(*pixel) < 3)
    ]
    if not colours:
        where = "; point at a pale one with --pixel" if pixel is None else f" at pixel {pixel}"
        raise InputError(f"no whole hull with a clear colour is in view{where}")
    colour = max(colours, key=lambda colour: abs(chroma(colour)))
    hue = round(math.degrees(cmath.phase(chroma(colour))), 1) % 360
    score = float(HullColour(hue=hue).weights[0] @ [*colour, 1]) - ZERO
    return HullColour(
        hue=round(hue, 1),
        tolerance=40,
        threshold=round(float(np.clip(score / 8, 4, 20)), 1),
        purity=round(min(0.7 * abs(chroma(colour)) / (sum(colour) / 3), HullColour().purity), 2),
    )
