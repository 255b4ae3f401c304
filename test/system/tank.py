"""A stand-in tank: a board on a pseudo-terminal, and camera drivers on the wall clock."""

import threading
import time
from array import array

import cv2
from rclpy.qos import QoSProfile, qos_profile_sensor_data
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from beluga_mab.common import codec
from beluga_mab.common.records import RATE
from beluga_mab.common.share import SHARE
from beluga_mab.components.simulator import Simulator
from beluga_mab.mission.arguments import load_config
from beluga_mab.mission.bus import Bus
from beluga_mab.sim.board import FULL_RATE
from beluga_mab.sim.pseudo_terminal import PseudoTerminal


class Tank(threading.Thread):
    """Cameras 1 and 3 are reliable, and 2 and 4 best-effort.

    Unless `plain`, they send half-size frames, 3 and 4 send them as JPEG, and each stamps them
    `early` by up to a second, as usb_cam does.
    """

    def __init__(self, port, *, plain=False):
        super().__init__(daemon=True)
        self.cameras = {0, 1, 2, 3}
        self.motors, self.exposed = [], []
        self.terminal = PseudoTerminal(port)
        self.ending = False
        self.early = [0.0] * 4 if plain else [0.98, 0.13, 0.55, 0.8]
        self._raw, self._size = (4, (640, 480)) if plain else (2, (320, 240))
        self._bus, self._frames, self._publishers = Bus(), [], []
        self._simulator = Simulator(
            self._bus, load_config([]), on_frame=self._expose, folder=None, height_rate=FULL_RATE
        )

    @property
    def arguments(self):
        cameras = ",".join(
            str(SHARE / "config" / "cameras/2013" / f"camera{n}.yaml") for n in "1234"
        )
        return "backend:=tank", f"port:={self.terminal.path}", f"tracker.cameras:={cameras}"

    def connect(self, node):
        for index in range(4):
            profile = qos_profile_sensor_data if index % 2 else QoSProfile(depth=2)
            kind, suffix = (Image, "") if index < self._raw else (CompressedImage, "/compressed")
            name = f"/tank/camera{index + 1}"
            frames = node.create_publisher(kind, f"{name}/image_raw{suffix}", profile)
            info = node.create_publisher(CameraInfo, f"{name}/camera_info", profile)
            self._publishers.append((frames, info))
        self.start()

    def take(self):
        return self.terminal.read()

    def run(self):
        tank, due = self._simulator.tank, time.monotonic()
        while not self.ending:
            tank.write(0, self.take())
            for exposure in self._simulator.step():
                if exposure.camera in self.cameras:
                    self._simulator.show(exposure)
            self.terminal.write(tank.read(0))
            self._bus.deliver()
            output = tank.boards[0].output(tank.elapsed)
            self.motors.append(abs(output.thrust) + abs(output.vertical))
            self._publish()
            due = max(due + 1 / RATE, time.monotonic())
            time.sleep(max(due - time.monotonic(), 0))

    def _expose(self, index, _stamp, rgb):
        width, height = self._size
        small = cv2.resize(rgb, self._size, interpolation=cv2.INTER_AREA)
        pixels = cv2.cvtColor(small, cv2.COLOR_RGB2BGR)
        if index < self._raw:
            frame = Image(width=width, height=height, step=3 * width, encoding="bgr8")
        else:
            frame, pixels = CompressedImage(format="jpeg"), cv2.imencode(".jpg", pixels)[1]
        frame.data = array("B", pixels.tobytes())
        self._frames.append((index, frame))

    def _publish(self):
        self.exposed.append(time.time())
        while self._frames:
            index, frame = self._frames.pop(0)
            codec.set_time(frame.header.stamp, self.exposed[-1] - self.early[index])
            frames, info = self._publishers[index]
            frames.publish(frame)
            if len(self.exposed) % 30 == 0:
                info.publish(CameraInfo(header=frame.header))  # as an uncalibrated driver does

    def close(self):
        self.ending = True
        if self.is_alive():
            self.join()
        self.terminal.unplug()
