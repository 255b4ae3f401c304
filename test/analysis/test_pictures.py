"""The visualizer's pictures, as rviz's default view would show them."""

import math
from dataclasses import replace
from itertools import combinations, product

import numpy as np
import pytest
from analysis import viewer
from analysis.made_up import make_log, script
from scipy.spatial.transform import Rotation

from beluga_mab.analysis import drawing, floor_maps
from beluga_mab.analysis.pictures import SHOWN
from beluga_mab.analysis.schemas import new_message
from beluga_mab.analysis.serialisation import decoder
from beluga_mab.common import codec, topics
from beluga_mab.common.records import NOTE, Event, Masked, Sample, State, Status, Waypoint
from beluga_mab.common.source import Source
from beluga_mab.components.settings import VisualizerNodeSettings
from beluga_mab.components.visualizer import Visualizer
from beluga_mab.mission.bus import Bus
from beluga_mab.perception.camera_files import load_cameras
from beluga_mab.perception.colour.hull_shape import airfoil
from beluga_mab.perception.settings import TrackerSettings

CAMERAS = load_cameras(TrackerSettings())
LOG = make_log(script(steps=2))
ARMS, BELIEF = LOG.last(topics.ARMS), LOG.last(topics.BELIEF)
RUNNING = Status(0.0, "running", step=2, steps=120)


class Screen:
    """A visualizer on a bus, and the latest picture on each of its topics."""

    def __init__(self, *, arms=ARMS, belief=BELIEF, **settings):
        self.bus, self.latest, self.on = Bus(), {}, True
        for topic in SHOWN:
            self.bus.listen(topic, 0, lambda data, topic=topic: self.latest.update({topic: data}))
        Visualizer(self.bus, VisualizerNodeSettings.parse(settings), CAMERAS, lambda: self.on)
        for topic, record in (topics.ARMS, arms), (topics.BELIEF, belief), (topics.STATUS, RUNNING):
            self.send(topic, record)

    def send(self, topic, record, index=0):
        self.bus.sender(topic, index)(record)
        self.bus.deliver()

    def after(self, seconds=0.6):
        for _ in range(round(seconds / 0.05)):
            self.bus.elapsed += 0.05
            self.bus.run_timers()
        return viewer.shown(*(decoder(topic)(data) for topic, data in self.latest.items()))


def layered(heights, *, known=True):
    times = len(heights)
    values = tuple(np.outer(heights, ARMS.value).ravel())
    z = tuple(np.repeat(heights, len(ARMS.x)))
    arms = ARMS._replace(x=ARMS.x * times, y=ARMS.y * times, z=z, value=values if known else ())
    return {"arms": arms, "belief": BELIEF._replace(mean=values, sd=BELIEF.sd * times)}


def texts(group):
    return [marker.text for marker in group.values()]


def colours(marker):
    return np.array([(colour.r, colour.g, colour.b) for colour in marker.colors])


def test_the_whole_picture_returns_after_a_reset_though_nothing_has_changed():
    screen = Screen()
    screen.send(topics.ODOMETRY, State(0.0, 1.0, 2.0, 2.0, 0.0))
    before = screen.after(2)
    screen.latest.clear()
    after = screen.after(1.1)
    assert after.keys() == before.keys() >= {"tank", "true field", "mean", "outlines", "status"}


@pytest.mark.parametrize("heights", [(2.0,), (0.5, 2.0)])
def test_the_goal_tool_sends_the_place_of_the_tile_that_is_pointed_at(heights):
    given = layered(heights)
    (tiles,) = Screen(**given).after()["mean"].values()
    goals = [viewer.picked(*pixel) for pixel in viewer.on_screen(viewer.places(tiles))]
    assert goals == pytest.approx(np.column_stack([ARMS.x, ARMS.y]), abs=0.01)
    answers_layer = given["belief"].mean[: len(ARMS.x)]
    expected = drawing.shade(answers_layer, drawing.span(given["arms"].value))
    assert colours(tiles) == pytest.approx(expected, abs=1e-6)
    assert viewer.MANAGER["Global Options"]["Fixed Frame"] == tiles.header.frame_id


def test_a_refused_goal_is_shown_for_a_while():
    screen, text = Screen(), "goal refused: goals need the manual phase; call manual"
    screen.send(topics.EVENTS, Event(0.1, 0, NOTE, text))
    screen.send(topics.EVENTS, Event(0.2, -1, "paused", "by the operator"))
    assert texts(screen.after()["notice"]) == [text]
    screen.send(topics.STATUS, RUNNING._replace(reason="cameras: no frames"))
    assert texts(screen.after(10)["notice"]) == ["cameras: no frames"]


@pytest.mark.parametrize("heights", [(2.0,), (0.5, 2.0), np.linspace(0.5, 2, 8)])
@pytest.mark.parametrize("known", [True, False])
def test_in_the_default_view_all_is_seen_and_nothing_covers_a_map_a_camera_or_a_text(
    heights, known
):
    screen = Screen(**layered(heights, known=known))
    screen.send(topics.STATUS, RUNNING._replace(reason="a very long reason " * 20))
    groups = screen.after()
    assert ("true field" in groups) == known
    markers = [marker for group in groups.values() for marker in group.values()]
    assert (np.abs([viewer.box(marker) for marker in markers]) < (viewer.ASPECT, 1)).all()
    tiles = [marker for marker in markers if marker.type == marker.CUBE_LIST]
    assert max(np.abs(viewer.places(marker)[:, 2]).max() for marker in tiles) < 1e-9
    apart = [*tiles, *groups["cameras"].values(), *(marker for marker in markers if marker.text)]
    for first, second in combinations(apart, 2):
        assert not viewer.overlap(viewer.box(first), viewer.box(second)), (first.ns, second.ns)


def test_a_vehicle_s_name_crosses_no_camera_at_any_arm():
    screen = Screen(vehicles=4)
    screen.send(topics.ODOMETRY, State(0.0, 0.0, 0.0, 2.0, 0.0), 3)
    groups = screen.after()
    name = groups["names"][3]
    assert (name.text, name.header.frame_id) == ("beluga4", "beluga4/base_link")
    for place, camera in product(zip(ARMS.x, ARMS.y, ARMS.z, strict=True), range(4)):
        assert not viewer.overlap(viewer.box(name, place), viewer.box(groups["cameras"][camera]))


def test_a_vehicle_without_a_pose_is_drawn_where_it_was_with_no_need_of_tf():
    screen = Screen()
    screen.send(topics.ODOMETRY, State(0.0, 1.0, 2.0, 0.4, math.pi / 2))
    groups = screen.after(1.5)
    outline = groups["outlines"][0]
    assert texts(groups["names"]) == ["beluga1: no pose"] and outline.header.frame_id == "map"
    assert viewer.places(outline)[0] == pytest.approx((1.0, 2.25, 0.04), abs=0.01)
    screen.send(topics.STATUS, RUNNING._replace(phase="completed"))
    assert texts(screen.after()["names"]) == ["beluga1"]


@pytest.mark.parametrize(
    ("low", "high", "numbers"),
    [
        (20.04, 102.4, ["20", "102"]),
        (101315.26, 101335.74, ["101315", "101336"]),
        (-2.5e-7, 1.25e-6, ["-2.5e-07", "1.25e-06"]),
        (0.0, 0.0, ["-1", "1"]),
    ],
)
def test_the_scale_gives_the_ends_of_a_real_sensor_s_map_and_its_unit(low, high, numbers):
    mean = tuple(np.linspace(low, high, len(ARMS.x)))
    belief = BELIEF._replace(mean=mean, sd=(0.5,) * len(mean))
    screen = Screen(arms=ARMS._replace(value=(), minimise=True), belief=belief)
    screen.send(topics.SOURCE, Source(unit="°C").as_json())
    groups = screen.after()
    first, title, last, *doubt = texts(groups["scale numbers"])
    assert ([first, last], title, doubt) == (
        numbers,
        "belief (deg C), lowest is best",
        ["0", "0.5"],
    )
    if low < high:
        ends = [colours(groups[group][0])[[0, -1]] for group in ("scales", "mean")]
        assert ends[0] == pytest.approx(ends[1])


def test_zones_and_arms_that_are_left_out_are_marked():
    screen = Screen(field={"keep_out": [[1.0, -0.5, 0.6]]})
    screen.send(topics.MASKED, Masked(0.0, "3 999"))
    groups = screen.after()
    rim = viewer.places(groups["keep-out rims"][0])
    assert np.hypot(rim[:, 0] - 1.0, rim[:, 1] + 0.5) == pytest.approx(0.6)
    cross = viewer.places(groups["left out"][0])
    assert len(cross) == 4 and cross.mean(axis=0)[:2] == pytest.approx((ARMS.x[3], ARMS.y[3]))


def test_a_replay_that_begins_again_shows_the_visits_and_the_field_of_that_time():
    screen = Screen(arms=ARMS._replace(later_value=ARMS.value[::-1], changes_at=30.0))
    for step in range(50):
        screen.send(topics.SAMPLES, Sample(step, 0, step, step % 37, 1.0, step))
    for step, visited, field in (50, 37, ARMS.value[::-1]), (5, 5, ARMS.value):
        screen.send(topics.BELIEF, BELIEF._replace(stamp=step, step=step))
        groups = screen.after()
        assert (len(groups["visits"]), sum(map(int, texts(groups["visits"])))) == (visited, step)
        expected = drawing.shade(field, drawing.span(field))
        assert colours(groups["true field"][0]) == pytest.approx(expected, abs=1e-6)


def test_records_that_cannot_be_drawn_leave_the_rest_of_the_picture():
    screen = Screen()
    screen.send(topics.ODOMETRY, State(0.0, math.nan, 0.0, 2.0, 0.0))
    screen.send(topics.WAYPOINT, Waypoint(0.0, 1, 0, math.inf, 0.0, 2.0))
    screen.send(topics.ARMS, ARMS._replace(x=(0.0,)))
    screen.send(topics.BELIEF, BELIEF._replace(mean=(math.nan,) * 37, sd=(math.inf,) * 37))
    assert not {"names", "waypoints"} & screen.after().keys()
    screen.send(topics.BELIEF, BELIEF._replace(sd=()))
    groups = screen.after()
    assert "mean" not in groups and len(groups["true field"][0].points) == 37


def test_a_picture_of_many_arms_is_bounded():
    x, y = map(tuple, np.random.default_rng(0).uniform(-2, 2, (2, 10_000)))
    arms = ARMS._replace(x=x, y=y, z=(2.0,) * len(x), value=x)
    screen = Screen(arms=arms, belief=BELIEF._replace(step=len(x), mean=y, sd=x))
    for arm in range(len(x)):
        screen.send(topics.SAMPLES, Sample(0.0, 0, arm, arm, 1.0, 0.0))
    markers = [marker for group in screen.after().values() for marker in group.values()]
    assert max(len(marker.points) for marker in markers) == floor_maps.MAX_ARMS
    assert len(markers) < 40


def test_the_urdf_s_hull_is_the_one_that_the_tracker_assumes():
    settings = TrackerSettings()
    side = airfoil(settings.hull_length, settings.hull_width)[:15][::-1]
    x, y = np.array(drawing.hull_outline()).T
    assert np.abs(y) == pytest.approx(np.interp(x, side.real, side.imag), abs=0.02)
    assert (x.max(), y.max()) == pytest.approx((side.real.max(), side.imag.max()), abs=0.005)


def test_nothing_is_drawn_until_someone_watches():
    screen = Screen()
    screen.on = False
    screen.after(2.0)
    assert not screen.latest
    screen.on = True
    assert {"tank", "mean", "status"} <= screen.after(0.05).keys()


def test_a_camera_s_frame_has_its_rotation():
    rotations = [np.diag([1.0, -1, -1]), np.eye(3), *Rotation.random(20, 0).as_matrix()]
    frame = new_message("geometry_msgs/msg/TransformStamped")
    for rotation in rotations:
        camera = replace(CAMERAS[0], rotation=rotation)
        q = codec.set_camera_frame(frame, 0, camera.position, camera.quaternion).transform.rotation
        assert Rotation.from_quat([q.x, q.y, q.z, q.w]).as_matrix() == pytest.approx(rotation)
