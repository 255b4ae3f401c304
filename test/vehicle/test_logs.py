"""A log gives the same run however it is written, and no pose that the vehicle never had."""

from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from vehicle.logbook import as_run, compass, drive, respelt, save

from beluga_mab.common.errors import InputError
from beluga_mab.common.notes import Notes
from beluga_mab.common.records import Command, State
from beluga_mab.vehicle.identification.logs import read_run, run_from_records
from beluga_mab.vehicle.identification.lost_tracking import lost_rows


@pytest.fixture(scope="module")
def log():
    return drive(1, seconds=40)


def assert_same(run, clean):
    assert run.time == pytest.approx(clean.time, abs=1e-6)
    assert run.pose[:, :3] == pytest.approx(clean.pose[:, :3], abs=1e-5)
    assert np.exp(1j * run.pose[:, 3]) == pytest.approx(np.exp(1j * clean.pose[:, 3]), abs=1e-5)
    assert run.inputs == pytest.approx(clean.inputs, abs=1e-5)


def test_units_repeated_rows_and_lost_poses_are_taken_in_stride(tmp_path):
    rows = drive(0, seconds=5)
    clean = read_run(save(tmp_path / "clean.csv", np.delete(rows, 30, axis=0)))
    rows[30, 1] = np.nan
    messy = np.repeat(rows, 2, axis=0) * [1000, 100, 1, 1, 180 / np.pi, 1, 1, 1]
    header = "Time (ms),x (cm),y,z,Heading (deg),thrust,tail,vertical"
    for ours, theirs in zip(
        read_run(save(tmp_path / "b.csv", messy, header))[1:], clean[1:], strict=True
    ):
        assert ours == pytest.approx(theirs, abs=1e-5)


def test_a_command_acts_from_its_stamp_until_it_expires():
    states = [State(stamp, 0, 0, 2, 0) for stamp in (0.0, 1.0, 1.2, 2.0)]
    run = run_from_records("bag", states, [Command(1.0, 50)])
    assert run.inputs[:, 0].tolist() == [0, 50, 50, 0]


def date(seconds):
    return datetime(2021, 12, 31, 23, 59, 50, tzinfo=UTC) + timedelta(seconds=seconds)


@pytest.mark.parametrize(
    ("column", "heading", "spell"),
    [
        (0, "time (ns)", lambda t: 1_700_000_000_000_000_000 + round(t * 1e9)),
        (0, "%time", lambda t: 1_700_000_000_000_000_000 + round(t * 1e9)),
        (0, "Timestamp", lambda t: 1_700_000_000_000 + round(t * 1e3)),
        (0, "stamp", lambda t: 1_700_000_000 + t),
        (0, "time_us", lambda t: round(t * 1e6)),
        (0, "t/min", lambda t: t / 60),
        (0, "sec,nanosec", lambda t: "{},{}".format(*divmod(round(t * 1e9), 10**9))),
        (0, "time (UTC)", lambda t: date(t).isoformat()),
        (0, "Date/Time", lambda t: f"{date(t):%d.%m.%Y %H:%M:%S.%f}"),
        (0, "date,time", lambda t: f"{date(t):%m/%d/%y,%H:%M:%S.%f}"),
        (0, "time", lambda t: f"{date(t):%H:%M:%S}:{round(t * 1e3) % 1000:03}"),
        (0, "t (days)", lambda t: 45_000 + t / 86_400),
        (1, "x (feet)", lambda x: x / 0.3048),
        (3, "Depth (cm)", lambda z: 238 - 100 * z),
        (3, "z (m down)", lambda z: 2.38 - z),
        (3, "depth", lambda z: z - 2.38),
        (3, "z (m above surface)", lambda z: z - 2.38),
        (3, "z (m down from floor)", np.negative),
        (3, "depth,z", lambda z: f"9,{z}"),
        (4, "heading (deg)", compass),
        (4, "heading (deg)", np.degrees),
        (4, "compass_deg", compass),
        (4, "compass", compass),
        (4, "Heading (°T)", compass),
        (4, "heading (°M)", compass),
        (4, "yaw (degrees clockwise from north)", compass),
        (4, "yaw (rad CW)", lambda yaw: -yaw),
        (5, "thrust (counts)", float),
    ],
)
def test_every_spelling_of_a_log_gives_the_same_run(tmp_path, log, column, heading, spell):
    assert_same(read_run(respelt(tmp_path / "a.csv", log, column, heading, spell)), as_run(log))


@pytest.mark.parametrize(
    "header",
    [
        "t,x (NED),y (NED),z (m down),yaw",
        "t,x (m north),y (m east),depth,heading (rad)",
        "t,north,east,down,yaw",
    ],
)
def test_a_log_in_north_east_and_down_gives_the_same_run(tmp_path, log, header):
    t, x, y, z, yaw = log.T[:5]
    rows = np.column_stack([t, y, x, 2.38 - z, np.radians(compass(yaw)), log[:, 5:]])
    path = save(tmp_path / "a.csv", rows, f"{header},thrust,servo,vertical")
    assert_same(read_run(path), as_run(log))


def test_a_log_in_map_coordinates_keeps_its_shape(tmp_path, log):
    far = log + np.array([0, 529_000, 4_466_000, 0, 0, 0, 0, 0])
    path = save(tmp_path / "a.csv", far, "t,easting,northing,z,yaw,thrust,servo,vertical")
    assert_same(read_run(path), as_run(far))


@pytest.mark.parametrize(
    ("column", "heading", "spell", "cause"),
    [
        (0, "t", lambda t: 45_000 + t / 86_400, r"t \(days\)"),
        (0, "t", lambda t: 5000 + round(t * 1e3), r"rises by 60 a row.*t \(ms\)"),
        (0, "t", lambda t: f"{date(t):%H:%M:%S}:{int(t % 1 * 30):02}", "no time of day"),
        (1, "x (m north)", float, "lie along one line"),
        (3, "z", lambda z: z - 2.38, "out of the water"),
    ],
)
def test_a_column_that_could_mean_several_things_is_refused(
    tmp_path, log, column, heading, spell, cause
):
    with pytest.raises(InputError, match=cause):
        read_run(respelt(tmp_path / "a.csv", log, column, heading, spell))


@pytest.mark.parametrize(
    ("rows", "columns", "value"),
    [
        (np.r_[200, 310, 311, 500], np.s_[1:3], 0.0),
        (np.r_[300:400], np.s_[1:5], 0.0),
        (np.r_[:20, 640:667], np.s_[1:5], -9999.0),
        (np.r_[100:110], np.s_[3], 0.0),
        (np.r_[5:660:6], np.s_[1:5], 0.0),
        (np.r_[100:250], np.s_[1], 9 + np.arange(150) / 1000),
        (np.r_[400:403], np.s_[1], 40 + np.arange(3) / 100),
    ],
)
def test_rows_where_tracking_was_lost_are_left_out_and_named(tmp_path, log, rows, columns, value):
    log = log + np.eye(8)[1]  # so that it does not start at exactly 0, 0
    marred, notes = log.copy(), Notes()
    marred[rows, columns] = value
    run = read_run(save(tmp_path / "a.csv", marred), notes=notes)
    assert_same(run, as_run(np.delete(log, rows, axis=0)))
    assert f"lines {rows[0] + 2}, " in notes.warnings[0]
    assert f"left out {len(rows)} rows" in notes.warnings[0]


def test_a_change_of_camera_costs_only_a_moment(log):
    shifted = log[:, 1:5] + np.outer(log[:, 0] > 24.01, (0.4, 0, 0, 0))
    assert np.flatnonzero(lost_rows(log[:, 0], shifted, log[:, 5:]))[[0, -1]] == pytest.approx(
        (401, 405), abs=1
    )


@pytest.mark.parametrize("columns", [np.s_[1:5], np.s_[3]])
def test_a_reading_that_freezes_until_the_end_is_left_out(tmp_path, log, columns):
    marred = log.copy()
    marred[400:, columns] = log[400, columns]
    assert_same(read_run(save(tmp_path / "a.csv", marred)), as_run(log[:400]))


@pytest.mark.parametrize(
    "sense",
    [
        lambda pose: (
            pose + np.random.default_rng(0).normal(0, (0.03, 0.03, 0.05, 0.05), pose.shape)
        ),
        lambda pose: np.column_stack([pose[:, :2], np.round(pose[:, 2] * 5) / 5, pose[:, 3]]),
        lambda pose: pose[np.arange(len(pose)) // 4 * 4],
    ],
    ids=["noisy", "coarse", "slow"],
)
def test_a_poor_sensor_loses_no_row(log, sense):
    assert not lost_rows(log[:, 0], sense(log[:, 1:5]), log[:, 5:]).any()


@given(st.integers(0, 1000), st.sets(st.integers(0, 166), max_size=8))
def test_the_false_sightings_of_a_noisy_track_are_found_and_nothing_else(seed, false):
    rng, run, rows = np.random.default_rng(seed), as_run(drive(seed, seconds=10)), sorted(false)
    pose = run.pose + rng.normal(0, 0.01, run.pose.shape)
    pose[rows, 0] += rng.uniform(1, 3, len(rows)) * rng.choice([-1, 1], len(rows))
    assert np.flatnonzero(lost_rows(run.time, pose, run.inputs)).tolist() == rows


def test_no_row_of_the_lab_s_logs_is_taken_for_lost(data):
    notes, paths = Notes(), sorted((data / "runs").glob("*.csv"))
    assert sum(len(read_run(path, notes=notes).time) for path in paths) > 8000
    assert notes.warnings == []
