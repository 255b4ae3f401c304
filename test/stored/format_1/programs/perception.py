import numpy as np

from beluga_mab.common.records import Height, State
from beluga_mab.common.tank import Tank
from beluga_mab.perception.camera_files import load_cameras
from beluga_mab.perception.settings import TrackerSettings
from beluga_mab.perception.tracker import Tracker
from beluga_mab.sim.renderer import Renderer
from beluga_mab.sim.vision_settings import VisionSettings

cameras, tank = load_cameras(TrackerSettings()), Tank()
renderer = Renderer(VisionSettings(), cameras=cameras, tank=tank, rng=np.random.default_rng(0))
frame = renderer.render(0, 0.0, [State(0.0, x=1.0, y=1.5, z=1.2, yaw=2.0)])

tracker = Tracker(TrackerSettings(), cameras=cameras, tank=tank, vehicles=1)
tracker.set_height(0, Height(0.0, 1.2))
[(vehicle, sighting)] = tracker.process(0, 0.0, frame)
assert abs(sighting.x - 1.0) < 0.01
