"""A detector that is added through the interface is used by the tracker."""

import math

import cv2
import numpy as np
import pytest

from beluga_mab.common.records import Height, State
from beluga_mab.common.tank import Tank
from beluga_mab.perception.detectors import DETECTORS
from beluga_mab.perception.settings import TrackerSettings
from beluga_mab.perception.tracker import Tracker


@pytest.fixture
def one(rig, cameras, monkeypatch, documented):
    monkeypatch.setitem(DETECTORS, "centroid", documented("CentroidDetector"))
    settings = TrackerSettings().model_copy(update={"detector": "centroid"})
    one = rig(glare=0)
    one.tracker = Tracker(settings, cameras=cameras, tank=Tank(), vehicles=1)
    return one


def test_an_added_detector_tracks_a_hull_round_the_tank(one):
    for bearing in np.linspace(0.3, 6.0, 8):
        state = State(0.0, 1.8 * math.cos(bearing), 1.8 * math.sin(bearing), 1.7, 2 * bearing)
        seen = one.show([state])
        assert seen
        assert all(metres < 0.03 and degrees < 6 for _, _, metres, degrees in seen)
    assert (one.tracker.identified, one.tracker.unidentified) == ([True], 0)


def test_an_added_detector_gets_checked_heights_any_size_of_frame_and_an_overlay(one):
    frame = one.renderer.render(0, 0.0, [State(0.0, 1.0, 1.5, 1.7, 2.0)])
    doubled = cv2.resize(frame, None, fx=2, fy=2)
    one.tracker.set_height(0, Height(0.0, 1.7))
    one.tracker.set_height(0, Height(0.0, -282.55))
    [(_, sighting)] = one.tracker.process(0, 0.0, doubled)
    assert (sighting.x, sighting.y, sighting.z) == pytest.approx((1.0, 1.5, 1.7), abs=0.03)
    assert sighting.position_sd == 0.02
    u, v = map(round, one.cameras[0].resized(*doubled.shape[1::-1]).project(1.0, 1.5, 1.7))
    near = one.tracker.overlay(0, doubled)[v - 5 : v + 6, u - 5 : u + 6]
    assert (near == (80, 255, 120)).all(axis=-1).any()
