"""The whole search in one process, with no ROS: the nodes' components on a `Bus`."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from beluga_mab.analysis.log import RunLog
from beluga_mab.common import topics
from beluga_mab.common.errors import InputError
from beluga_mab.common.inputs import Inputs
from beluga_mab.common.kernels import FieldFunction
from beluga_mab.common.records import OUTCOMES, RATE, Command, Health, Level
from beluga_mab.common.topics import Topic
from beluga_mab.components.bridge import Bridge
from beluga_mab.components.controller import Controller
from beluga_mab.components.estimator import Estimator
from beluga_mab.components.planner import Planner
from beluga_mab.components.recorder import Recorder, recorded_topics
from beluga_mab.components.sensor import Sensor
from beluga_mab.components.simulator import Simulator
from beluga_mab.link.session import Session
from beluga_mab.mission.bus import Bus, Handler
from beluga_mab.mission.config import Config
from beluga_mab.mission.folder import stored_config
from beluga_mab.mission.inputs import prepare
from beluga_mab.planning.journal import JOURNAL, Journal
from beluga_mab.sensing.virtual_field import VirtualField

FLUSH_PERIOD_S = 30.0


class Mission:
    """A simulated search that is advanced step by step. With a folder, it is also recorded.

    `field` gives the virtual field between the arms, where that is known.
    """

    def __init__(
        self,
        config: Config,
        inputs: Inputs,
        *,
        folder: Path | None = None,
        field: FieldFunction | None = None,
        wall: Callable[[], float] = time.monotonic,
    ) -> None:
        self.bus = bus = Bus()
        self.log = RunLog()
        self.recorder = Recorder(folder, config, namespace=config.root) if folder else None
        for topic, index in recorded_topics(config.vehicles):
            if topic.record:
                self._keep(topic, index)
        bus.listen_to_health(self._keep_health)
        bus.report(self._recorder_health)
        bus.sender(topics.CONFIG)(stored_config(folder, config) if folder else config.as_json())
        bus.sender(topics.SOURCE)(inputs.source)
        if config.vision == "images":
            from beluga_mab.components.tracker import TrackerComponent

            self.tracker = TrackerComponent(bus, config)
        self.simulator = Simulator(bus, config, on_frame=self._see, folder=folder, height_rate=RATE)
        self.tank = self.simulator.tank
        bus.time = self.tank.world.time
        fleet = {vehicle: config.of_vehicle(vehicle) for vehicle in range(config.vehicles)}
        self._bridges = [
            Bridge(bus, own, vehicle, partial(_DirectLink, self, Session(own.link), vehicle))
            for vehicle, own in fleet.items()
        ]
        for vehicle, own in fleet.items():
            Estimator(bus, own, vehicle)
        self.controllers = [Controller(bus, own, vehicle) for vehicle, own in fleet.items()]
        Sensor(bus, config, inputs, VirtualField(bus, config, inputs, field))
        journal = Journal(folder and folder / JOURNAL)
        self.planner = Planner(bus, config, inputs.without_truth(), journal, wall=wall)
        if self.recorder:
            bus.every(FLUSH_PERIOD_S, self.recorder.flush)

    @property
    def ended(self) -> bool:
        """Whether the search has an outcome."""
        return self.planner.status.phase in OUTCOMES

    def step(self) -> None:
        """Advance by one control period."""
        bus, simulator = self.bus, self.simulator
        exposures = simulator.step()
        bus.time, bus.elapsed = self.tank.world.time, bus.elapsed + 1 / RATE
        for exposure in exposures:
            simulator.show(exposure)
        for bridge in self._bridges:
            bridge.link.read()
        bus.deliver()
        bus.run_timers()

    def close(self) -> RunLog:
        """Finish the bag, if there is one, and return the log of this part of the run."""
        self.bus.deliver()
        self.simulator.save()
        if self.recorder:
            self.recorder.close()
        return self.log

    def _see(self, camera: int, stamp: float, image: np.ndarray) -> None:
        self.tracker.see(camera, stamp, image)

    def _keep(self, topic: Topic, index: int) -> None:
        self.bus.listen(topic, index, partial(self.log.add, topic, index))
        if recording := self.recorder:
            bus = self.bus

            def write(record: Any) -> None:
                recording.write(topic, index, record, bus.time)

            bus.listen(topic, index, write)

    def _keep_health(self, health: Health) -> None:
        self.log.add_health([health], self.bus.time)
        if self.recorder:
            self.recorder.note_health(health, self.bus.time)

    def _recorder_health(self) -> list[Health]:
        return [self.recorder.health() if self.recorder else Health("recorder", Level.OK, "off")]


class _DirectLink:
    """A `Link` whose serial line is a pair of function calls."""

    def __init__(
        self, mission: Mission, session: Session, vehicle: int, on_height: Handler
    ) -> None:
        self._bus, self._tank, self._vehicle = mission.bus, mission.tank, vehicle
        self._session, self._on_height = session, on_height

    def read(self) -> None:
        self._session.receive(self._tank.read(self._vehicle), self._bus.elapsed)
        if (height := self._session.take_height()) is not None:
            self._on_height(height)
        self._write()

    def send(self, command: Command) -> None:
        self._session.command(command, self._bus.elapsed)
        self._write()

    def stop(self) -> None:
        self._session.stop(self._bus.elapsed)
        self._write()

    def health(self) -> Health:
        return self._session.health(self._bus.elapsed)

    def _write(self) -> None:
        if data := self._session.poll(self._bus.elapsed):
            self._tank.write(self._vehicle, data)


def check_simulable(config: Config) -> None:
    """Refuse what only the ROS graph can do."""
    for key, wrong in (
        ("backend:=tank", config.backend == "tank"),
        ("sensor", config.sensor.topic),
        ("autostart:=false", not config.starts_itself),
        ("record_images", config.record_images),
        ("without", set(config.without) - {"visualizer"}),
    ):
        if wrong:
            raise InputError(f"{key}: needs the ROS graph; use `search` in place of `simulate`")


def fly(config: Config) -> RunLog:
    """Fly a whole search in the simulator, touching no disk, and return its log."""
    check_simulable(config)
    mission = Mission(*prepare(config))
    while not mission.ended:
        mission.step()
    return mission.close()
