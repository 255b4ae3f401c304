"""The parts of the console's plan that change slowly: arms, belief and what the cameras see."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np

from beluga_mab.analysis import drawing
from beluga_mab.common.records import Arms, Belief
from beluga_mab.perception.coverage import Coverage


def belief_maps(arms: Arms, belief: Belief | None) -> dict[str, Any]:
    """The maps that can be drawn by name, each with a level from 0 to 255 for every arm."""
    truth = np.array(arms.value_at(belief.stamp if belief else 0.0))
    mean, sd = (np.array(belief.mean), np.array(belief.sd)) if belief else (np.empty(0),) * 2
    candidates = {
        "belief": (mean, drawing.VALUES),
        "uncertainty": (sd, drawing.DOUBT),
        "true field": (truth, drawing.VALUES),
    }
    maps = {}
    for name, (values, stops) in candidates.items():
        if len(values) == len(arms.x) > 0:
            limits = drawing.span(values)
            levels = (255 * drawing.shares(values, limits)).round().astype(int)
            maps[name] = {"levels": levels.tolist(), "limits": limits, "stops": stops}
    return maps


def unseen_water(coverage: Coverage, heights: Sequence[float]) -> list[list[Any]]:
    """For each height, the outlines of what no live camera sees. One inside another is a hole."""
    outlines = []
    for z in heights:
        unseen = (coverage.gaps(z) > 0).view(np.uint8)
        contours, _ = cv2.findContours(unseen, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
        outlines.append(
            [coverage.axis[each[:, 0].astype(int)].round(2).tolist() for each in contours]
        )
    return outlines
