"""A stand-in tank: a board on a pseudo-terminal, and camera drivers on the wall clock."""

import threading
import time
from array import array

import cv2
from rclpy.qos import QoSProfile, qos_profile_sensor_data
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from beluga_mab.common import codec
from beluga_mab.common.records import RATE
from beluga_mab.mission.arguments import load_config
from beluga_mab.mission.bus import Bus
from beluga_mab.mission.stage import Stage
from beluga_mab.sim.terminal import Terminal


class Tank(threading.Thread):
    """Camera 1 is reliable, 2 is best-effort, and 3 and 4 send JPEG. All send half-size frames."""

    def __init__(self, port):
        super().__init__(daemon=True)
        self.cameras = {0, 1, 2, 3}
        self.motors = []
        self._terminal = Terminal(port)
        self._bus = Bus()
        self._stage = Stage(
            self._bus, load_config([]), on_frame=self._send, folder=None, height_rate=200
        )
        self._publishers = []
        self._ending = False

    def connect(self, node):
        for index in range(4):
            profile = qos_profile_sensor_data if index % 2 else QoSProfile(depth=2)
            kind, suffix = (Image, "") if index < 2 else (CompressedImage, "/compressed")
            name = f"/tank/camera{index + 1}"
            frames = node.create_publisher(kind, f"{name}/image_raw{suffix}", profile)
            info = node.create_publisher(CameraInfo, f"{name}/camera_info", profile)
            self._publishers.append((frames, info))
        self.start()

    def run(self):
        simulator, due = self._stage.simulator, time.monotonic()
        while not self._ending:
            simulator.write(0, self._terminal.read())
            for exposure in self._stage.step():
                if exposure.camera in self.cameras:
                    self._stage.show(exposure)
            self._terminal.write(simulator.read(0))
            self._bus.deliver()
            output = simulator.boards[0].output(simulator.elapsed)
            self.motors.append(abs(output.thrust) + abs(output.vertical))
            due = max(due + 1 / RATE, time.monotonic())
            time.sleep(max(due - time.monotonic(), 0))

    def _send(self, index, _stamp, rgb):
        bgr = cv2.cvtColor(
            cv2.resize(rgb, (320, 240), interpolation=cv2.INTER_AREA), cv2.COLOR_RGB2BGR
        )
        if index < 2:
            frame = Image(width=320, height=240, step=960, encoding="bgr8")
            frame.data = array("B", bgr.tobytes())
        else:
            frame = CompressedImage(format="jpeg")
            frame.data = array("B", cv2.imencode(".jpg", bgr)[1].tobytes())
        codec.set_time(frame.header.stamp, time.time())
        frames, info = self._publishers[index]
        frames.publish(frame)
        info.publish(CameraInfo(header=frame.header, width=320, height=240))  # uncalibrated

    def close(self):
        self._ending = True
        if self.is_alive():
            self.join()
        self._terminal.unplug()
