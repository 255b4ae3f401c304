"""The simulator node: stands in for the cameras and the boards, and owns /clock."""

import time
from array import array

import numpy as np
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header

from beluga_mab.bringup.scratch import Scratch
from beluga_mab.common import codec, topics
from beluga_mab.common.records import RATE, Phase, Status
from beluga_mab.components.settings import SimulatorNodeSettings
from beluga_mab.components.simulator import Simulator
from beluga_mab.nodes.base import BelugaNode
from beluga_mab.nodes.process import run
from beluga_mab.nodes.transforms import broadcast_cameras
from beluga_mab.perception.camera_info import describe_lens
from beluga_mab.sim.board import FULL_RATE
from beluga_mab.sim.pacer import Pacer
from beluga_mab.sim.pseudo_terminal import PseudoTerminal

CAMERA_INFO_PERIOD_S = 1.0


class SimulatorNode(BelugaNode[SimulatorNodeSettings]):
    """Each step publishes the clock and the cameras' views, and writes to the terminals."""

    owns_clock = True

    def __init__(self) -> None:
        super().__init__("simulator", SimulatorNodeSettings)
        settings = self.settings
        self._simulator = Simulator(
            self,
            settings,
            on_frame=self._on_frame,
            folder=self.folder if self.launched else None,
            height_rate=FULL_RATE if settings.pace <= 1 else 2 * RATE,
        )
        self._tank = self._simulator.tank
        self._own_scratch = None if self.launched else Scratch(self.scratch)
        self._terminals = [
            PseudoTerminal(self.scratch / topics.vehicle_name(vehicle))
            for vehicle in range(settings.vehicles)
        ]
        self._clock_message, self._publish_clock = Clock(), self.sender(topics.CLOCK)
        self._motors = [self.sender(topics.MOTORS, v) for v in range(settings.vehicles)]
        images = settings.vision == "images"
        self._pacer = Pacer(settings.pace, followers=settings.vehicles + images)
        self._frames = {}
        if images:
            for index, camera in enumerate(self._simulator.cameras):
                frame = Image(width=camera.width, height=camera.height, encoding="rgb8")
                frame.step, frame.header.frame_id = 3 * camera.width, topics.camera_frame(index)
                frame.data = array("B", bytes(frame.step * frame.height))
                self._frames[index] = frame, self.sender(topics.IMAGE, index)
            self.listen(topics.TRACKED, 0, self._on_tracked)
        else:  # it stands in for the tracker too
            broadcast_cameras(self, self._simulator.calibrations)
        self._infos = []
        for index, camera in enumerate(self._simulator.cameras):
            info = describe_lens(camera.lens, CameraInfo())
            info.header.frame_id = topics.camera_frame(index)
            self._infos.append((info, self.sender(topics.CAMERA_INFO, index)))
        self.every(CAMERA_INFO_PERIOD_S, self._publish_infos)
        self.listen(topics.STATUS, 0, self._on_status)

    def stamp(self) -> float:
        """The simulated time."""
        return self._tank.world.time

    def work(self) -> float:
        """Take a step if one is due, and return how long to wait for messages."""
        self._read_terminals()
        wait = self._pacer.wait(time.monotonic())
        if wait > 0:
            return wait
        tank = self._tank
        exposures = self._simulator.step()
        stamp = tank.world.time
        codec.set_time(self._clock_message.clock, stamp)
        self._publish_clock(self._clock_message)
        for exposure in exposures:
            self._simulator.show(exposure)
        for vehicle, terminal in enumerate(self._terminals):
            terminal.write(tank.read(vehicle))
            self._motors[vehicle](tank.boards[vehicle].output(tank.elapsed))
        self._pacer.stepped(stamp, time.monotonic())
        return 0.0

    def _read_terminals(self) -> None:
        tank = self._tank
        for vehicle, terminal in enumerate(self._terminals):
            if data := terminal.read():
                tank.write(vehicle, data)
                self._pacer.answered(vehicle, tank.boards[vehicle].output(0.0).stamp)

    def _on_frame(self, camera: int, stamp: float, pixels: np.ndarray) -> None:
        frame, publish = self._frames[camera]
        codec.set_time(frame.header.stamp, stamp)
        np.frombuffer(frame.data, np.uint8)[:] = pixels.ravel()
        publish(frame)

    def _publish_infos(self) -> None:
        for info, publish in self._infos:
            codec.set_time(info.header.stamp, self.stamp())
            publish(info)

    def _on_tracked(self, header: Header) -> None:
        self._pacer.answered(self.settings.vehicles, codec.to_seconds(header.stamp))

    def _on_status(self, status: Status) -> None:
        self._pacer.hurry = status.phase == Phase.RUNNING

    def close(self) -> None:
        """Leave a checkpoint and take the ports away."""
        self._simulator.save()
        for terminal in self._terminals:
            terminal.unplug()
        if self._own_scratch:
            self._own_scratch.release()


if __name__ == "__main__":
    run(SimulatorNode)
