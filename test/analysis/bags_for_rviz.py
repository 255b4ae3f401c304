"""A bag, read with rosbags' own reader, as `ros2 bag play` would give it to rviz."""

from collections import defaultdict

import numpy as np
from analysis import viewer
from rosbags.highlevel import AnyReader
from rosbags.interfaces import QosDurability

from beluga_mab.analysis.drawing import URDF
from beluga_mab.common import topics

LONGEST_WAIT_S = 6.0


def read_topics(bag):
    """By name, the time and message of all that is stored for rviz."""
    stored = defaultdict(list)
    with AnyReader([bag]) as reader:
        wanted = {f"/{name}": kind for name, (kind, _) in viewer.subscriptions(4).items()}
        wanted |= {"/tf": topics.TF.type, "/tf_static": topics.TF.type}
        connections = [each for each in reader.connections if wanted.get(each.topic)]
        for each in connections:
            (offer,) = each.ext.offered_qos_profiles
            assert each.msgtype == wanted[each.topic]
            assert (offer.durability == QosDurability.TRANSIENT_LOCAL) == (each.topic != "/tf")
        assert not {each.msgtype for each in reader.connections} & {
            topics.GOAL.type,
            topics.TWIST.type,
        }
        for each, time, data in reader.messages(connections):
            stored[each.topic].append((time / 1e9, reader.deserialize(data, each.msgtype)))
    return stored


def check_playable(bag, *, vehicles, steps):
    """Each display is fed, again soon after any reset, and ends on the run's last picture."""
    stored = read_topics(bag)
    needed = {f"/{name}" for name in viewer.subscriptions(vehicles)}
    assert stored.keys() == needed | {"/tf", "/tf_static"}
    pictures = [name for name in needed if name.startswith("/markers/")]
    (start, _), *_, (end, _) = stored["/tf"]
    for name in pictures:
        times = [time for time, _ in stored[name] if time > start]
        assert np.diff([start, *times, end]).max() < LONGEST_WAIT_S, name
    groups = viewer.shown(*(stored[name][-1][1] for name in pictures))
    assert groups["status"][0].text.startswith(f"completed, step {steps} of {steps}")
    assert sum(int(marker.text) for marker in groups["visits"].values()) == steps
    assert {"tank", "cameras", "mean"} <= groups.keys() and len(groups["names"]) == vehicles
    for name in needed - set(pictures):
        assert stored[name][0][1].data == URDF.read_text()
    frames = {
        (frame.header.frame_id, frame.child_frame_id)
        for _, message in stored["/tf"] + stored["/tf_static"]
        for frame in message.transforms
    }
    children = *map(topics.body_frame, range(vehicles)), *map(topics.camera_frame, range(4))
    assert frames == {("map", child) for child in children}
    return stored
