"""Track a bag's images afresh, and compare the new estimate with the recorded one.

The tracker and the estimators run on a `Bus`, so no frame is dropped, the result does not depend
on the pace, and the recorded commands that the estimators need never reach ROS. Their other inputs
are fed by stamp, since a busy recorder stores those seconds behind the frames. A frame is taken to
arrive as soon after its stamp as any of that camera's frames was stored.
"""

import heapq
import json
import math
from collections import deque
from functools import partial
from itertools import product, repeat
from pathlib import Path
from typing import Any

from beluga_mab.analysis import motion
from beluga_mab.analysis.bag_reader import FRAMES, SearchMessage, read_bag
from beluga_mab.analysis.log import Rows
from beluga_mab.analysis.outputs import write_outputs, write_series
from beluga_mab.analysis.page import number
from beluga_mab.analysis.serialisation import UNREADABLE
from beluga_mab.analysis.storage import run_folder
from beluga_mab.common import topics
from beluga_mab.common.codec import to_seconds
from beluga_mab.common.files import dump_yaml, write_atomic
from beluga_mab.common.named_files import map_files
from beluga_mab.common.topics import Topic
from beluga_mab.components.estimator import Estimator
from beluga_mab.components.settings import PerceptionSettings
from beluga_mab.components.tracker import TrackerComponent
from beluga_mab.mission.bus import Bus

REMADE = (topics.SIGHTING, topics.ODOMETRY)


class Rerun:
    """Takes a bag's camera messages in order; publishes new sightings and estimates on `bus`."""

    def __init__(
        self, config: PerceptionSettings, bag: Path, *, namespace: str | None = None
    ) -> None:
        self.bus = bus = Bus()
        self.tracker = TrackerComponent(bus, config)
        self.log = log = read_bag(bag, namespace=namespace)
        """The run as it was, but for its sightings and estimates."""
        self._config, self._run_folder = config, run_folder(bag)
        self._latencies: dict[int, float] = {}
        fleet = range(config.vehicles)
        self._recorded = [self._estimate(vehicle) for vehicle in fleet]
        inputs = [(topics.STATUS, 0), *product((topics.HEIGHT, topics.COMMAND), fleet)]
        streams = (zip(log.records(*key), repeat(bus.sender(*key))) for key in inputs)
        self._inputs = deque(heapq.merge(*streams, key=lambda item: item[0].stamp))
        for vehicle in fleet:
            Estimator(bus, config, vehicle)
            for topic in REMADE:
                log.discard(topic, vehicle)
                bus.listen(topic, vehicle, partial(log.add, topic, vehicle))

    def feed(self, message: SearchMessage) -> None:
        """Take one message. One that cannot be used is skipped, and the log's damage says why."""
        topic, camera = message.topic, message.number
        if topic.qos != "camera" or camera >= len(self.tracker.cameras):
            return
        try:
            self._look(topic, camera, message.logged, message.decode())
        except UNREADABLE as error:
            if (problem := f"{topic.name(camera)}: {error}") not in self.log.damage:
                self.log.damage.append(problem)

    def _look(self, topic: Topic, camera: int, logged: float, message: Any) -> None:
        if topic not in FRAMES:
            self.tracker.take_info(camera, message)
            return
        stamp = to_seconds(message.header.stamp)
        self._latencies[camera] = min(logged - stamp, self._latencies.get(camera, math.inf))
        arrival = stamp + self._latencies[camera]
        while self._inputs and self._inputs[0][0].stamp < arrival:
            record, send = self._inputs.popleft()
            self._move_to(record.stamp)
            send(record)
            self.bus.deliver()
        self._move_to(arrival)
        self.tracker.take_frame(camera, message)
        self.bus.deliver()

    def _move_to(self, time: float) -> None:
        """Set the clock, unless this is only a little out of order."""
        if not 0 < self.bus.time - time < 1:
            self.bus.time = self.bus.elapsed = time

    def _estimate(self, vehicle: int) -> tuple[Rows, dict[str, Any]]:
        poses = motion.poses(self.log, topics.ODOMETRY, vehicle)
        counts = {"sightings": len(self.log.records(topics.SIGHTING, vehicle)), "poses": len(poses)}
        return poses, counts | _spread(motion.errors(self.log, vehicle))

    def comparison(self) -> dict[str, Any]:
        """For each vehicle: both estimates, each against the truth, and one against the other."""
        vehicles = []
        for vehicle, (before, recorded) in enumerate(self._recorded):
            after, rerun = self._estimate(vehicle)
            figures = {"name": topics.vehicle_name(vehicle), "recorded": recorded, "rerun": rerun}
            figures["difference"] = _spread(motion.differences(after, before))
            vehicles.append(figures)
        notes = self.log.damage
        return {"format": 1, "frames": self.tracker.frames, "notes": notes, "vehicles": vehicles}

    def as_text(self) -> str:
        """The comparison, for a terminal."""

        def spread(figures: dict[str, Any]) -> str:
            position, heading = figures["pose_rms_m"], figures["heading_rms_deg"]
            return f"{number(100 * position, 'cm')} and {number(heading)}° RMS"

        result = self.comparison()
        lines = [f"tracked {result['frames']:,} frames afresh", *result["notes"]]
        for figures in result["vehicles"]:
            for name in ("recorded", "rerun"):
                own = figures[name]
                line = "{} {:<9} {sightings:,} sightings, {poses:,} poses"
                line = line.format(figures["name"], f"{name}:", **own)
                lines.append(line + (f", {spread(own)} from truth" if own["pose_rms_m"] else ""))
            if figures["difference"]["pose_rms_m"] is not None:
                lines.append(f"{figures['name']} differs by {spread(figures['difference'])}")
        return "\n".join(lines)

    def write(self, folder: Path) -> None:
        """Write rerun.json, and the report and tables of the run as the new estimate has it."""
        run = self._run_folder
        config = map_files(
            self._config, lambda _, path: path.relative_to(run) if run in path.parents else path
        )
        used = json.loads(config.as_json(include={"tracker", "estimator", "tank", "profile"}))
        self.log.add(topics.CONFIG, 0, dump_yaml(self.log.config | used))
        write_outputs(self.log, folder)
        write_atomic(folder / "rerun.json", json.dumps(self.comparison(), indent=2) + "\n")
        write_series(self.log, folder)


def _spread(differences: Rows) -> dict[str, float | None]:
    return {
        "pose_rms_m": motion.rms(differences["distance"]),
        "heading_rms_deg": motion.rms(differences["turn"]),
        "pose_max_m": float(differences["distance"].max()) if len(differences) else None,
    }
