"""What the console makes of a search's records."""

import json
import math

import cv2
import numpy as np
import pytest

from beluga_mab.common.records import (
    Arms,
    Belief,
    Cameras,
    Command,
    Event,
    Health,
    Level,
    State,
    Status,
)
from beluga_mab.components.settings import ConsoleNodeSettings
from beluga_mab.console.live import MAX_EVENTS, PATH_POINTS, LiveView
from beluga_mab.perception.camera_files import load_cameras


class Shown:
    """The sections as a page would hold them."""

    def __init__(self):
        settings, self.time, self.sections = ConsoleNodeSettings(), 0.0, {}
        self.view = LiveView(settings, load_cameras(settings.tracker), lambda: self.time)

    def after(self, *records, seconds=0.0):
        for record in records:
            self.view.take(0, record)
        self.time += seconds
        for name, text in self.view.sections(final=True).items():
            self.sections[name] = json.loads(text, parse_constant=pytest.fail)
        return self.sections


def test_what_is_old_is_not_shown_as_present():
    shown, link = Shown(), Health("beluga1/link", Level.OK, "")
    now = shown.after(Status(1, "running"), State(1, 1, 2, 1.5, 0), Command(1, 50), link)["now"]
    (vehicle,) = now["vehicles"]
    assert (now["phase"], vehicle["seen"], vehicle["motors"][0]) == ("running", True, 50)
    assert (vehicle["height"], vehicle["link"]) == (1.5, 0)
    now = shown.after(seconds=3)["now"]
    (vehicle,) = now["vehicles"]
    assert (now["phase"], vehicle["seen"], vehicle["pose"][1:3]) == ("silent", False, [1, 2])
    assert vehicle["motors"][0] is vehicle["height"] is vehicle["link"] is None


def test_a_vehicle_without_a_pose_still_has_its_boards_height():
    height = Health("beluga1/height", Level.OK, "ok", (("z_m", "1.250"),))
    assert Shown().after(height)["now"]["vehicles"][0]["height"] == 1.25


def test_numbers_that_json_lacks_never_reach_the_page():
    arms, nan = Arms(0, (0, 1), (0, 0), (2, 2), (math.inf, 1.0)), math.nan
    belief = Belief(0, 1, 1, nan, 0, (nan, 2.0), (nan, nan))
    sections = Shown().after(arms, belief, State(0, nan, 0, 0, 0), Command(0, nan), nan)
    assert sections["belief"]["best"] == 1
    assert sections["now"]["vehicles"][0]["pose"] is None


def test_a_long_search_takes_no_more_room_than_a_short_one():
    shown = Shown()
    events = (Event(k, -1, "stall", f"arm {k} is out") for k in range(3 * MAX_EVENTS))
    repeats = (Event(k, 0, "stall", f"no progress for {k} s") for k in range(5))
    states = (State(k, math.cos(k), math.sin(k), 2, 0) for k in range(3 * PATH_POINTS))
    sections = shown.after(*events, *repeats, *states)
    assert (len(sections["events"]), len(sections["paths"][0])) == (MAX_EVENTS, PATH_POINTS)
    assert sections["events"][0]["times"] == 5


def test_the_water_of_a_lost_camera_is_shaded():
    def is_shaded(outlines, place):
        inside = (cv2.pointPolygonTest(np.float32(each), place, False) > 0 for each in outlines)
        return sum(inside) % 2

    shown = Shown()
    assert not is_shaded(shown.after()["unseen"][0], (2.0, 2.0))
    (outlines,) = shown.after(Cameras(0, 0b1110))["unseen"]
    assert is_shaded(outlines, (2.0, 2.0)) and not is_shaded(outlines, (-2.0, -2.0))
