"""A moment of a simulated search with its camera frames in the bag: three raw, one as PNG."""

import numpy as np
from mission.worlds import TILTED

from beluga_mab.analysis.schemas import new_message
from beluga_mab.analysis.serialisation import serialise
from beluga_mab.common import topics
from beluga_mab.common.codec import set_time
from beluga_mab.mission.arguments import load_config
from beluga_mab.mission.driver import Mission
from beluga_mab.mission.inputs import prepare
from beluga_mab.perception.images import encode_image

TICKS = 30
IN_PLAIN_VIEW = f"tracker.cameras:={TILTED}", "world.camera_error:=0", "world.camera_clock_error:=1"


def serialised_frame(topic, stamp, image):
    if topic is topics.IMAGE:
        fields = {"height": 480, "width": 640, "encoding": "rgb8", "step": 1920}
        message = new_message(topic.type, data=image.ravel(), **fields)
    else:
        data = np.frombuffer(encode_image(image), np.uint8)
        message = new_message(topic.type, format="png", data=data)
    set_time(message.header.stamp, stamp)
    return serialise(message)


class Filmed(Mission):
    def _see(self, camera, stamp, image):
        topic = topics.COMPRESSED if camera == 0 else topics.IMAGE
        data = serialised_frame(topic, stamp, image)
        self.recorder.write(topic, camera, data, self.bus.time)
        super()._see(camera, stamp, image)


def make_filmed_run(folder):
    mission = Filmed(*prepare(load_config(["policy:=ucl", *IN_PLAIN_VIEW])), folder=folder)
    for _ in range(TICKS):
        mission.step()
    mission.close()
    return folder
