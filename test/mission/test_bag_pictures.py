"""A run's bag holds all that config/search.rviz needs under a plain `ros2 bag play`."""

import numpy as np
import pytest
from analysis import viewer
from analysis.bags_for_rviz import check_playable, read_topics

from beluga_mab.analysis.bag_pictures import PACE
from beluga_mab.analysis.bag_reader import read_bag
from beluga_mab.common import codec, topics


@pytest.mark.parametrize(("namespace", "vehicles"), [("/lab/pool", 2), ("/", 1)])
def test_a_simulated_run_plays_into_rviz(flight, tmp_path, namespace, vehicles):
    arguments = "steps:=6", "policy:=ucb", "field.keep_out:=[[0, 0, 0.3]]"
    mission = flight(
        *arguments, f"vehicles:={vehicles}", f"namespace:={namespace}", folder=tmp_path
    )
    log = mission.run().close()
    stored = check_playable(tmp_path / "bag", vehicles=vehicles, steps=6)
    assert "keep out" in viewer.shown(stored["/markers/scene"][-1][1])
    for vehicle in range(vehicles):
        states = {round(s.stamp, 6): s for s in log.records(topics.ODOMETRY, vehicle)}
        frames = [
            frame
            for _, message in stored["/tf"]
            for frame in message.transforms
            if frame.child_frame_id == topics.body_frame(vehicle)
        ]
        assert len(frames) == pytest.approx(len(states) / 3, rel=0.1)
        for frame in frames:
            state = states[round(codec.to_seconds(frame.header.stamp), 6)]
            at, yaw = frame.transform.translation, codec.to_yaw(frame.transform.rotation)
            assert (at.x, at.y, at.z) == state.position
            assert np.exp(1j * yaw) == pytest.approx(np.exp(1j * state.yaw))
    assert read_bag(tmp_path).namespace == namespace.strip("/")


def test_a_resumed_run_ends_on_a_picture_of_all_its_samples(flight, tmp_path):
    first = flight("steps:=5", "policy:=ucb", folder=tmp_path)
    first.run(until=lambda: first.status.step == 3).close()
    flight("steps:=5", "policy:=ucb", folder=tmp_path).run().close()
    _, last = read_topics(tmp_path / "bag")["/markers/belief"][-1]
    assert sum(int(marker.text) for marker in viewer.shown(last)["visits"].values()) == 5


def test_the_maps_of_many_arms_are_stored_rarely(flight, tmp_path):
    arguments = "field.spacing:=0.1", "policy:=ucb", "time_budget:=45"
    mission = flight(*arguments, folder=tmp_path)
    mission.run().close()
    stored = read_topics(tmp_path / "bag")["/markers/belief"]
    sizes = [40 * sum(len(marker.points) for marker in picture.markers) for _, picture in stored]
    assert sizes[-1] > 150_000 and len(sizes) > 2
    assert sum(sizes[:-2]) < PACE.bytes_per_second * mission.bus.time
