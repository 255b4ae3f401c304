"""The visualizer node: markers and robot models for rviz."""

from beluga_mab.analysis.pictures import SHOWN
from beluga_mab.common.errors import InputError
from beluga_mab.components.settings import VisualizerNodeSettings
from beluga_mab.components.visualizer import Visualizer
from beluga_mab.nodes.base import BelugaNode
from beluga_mab.nodes.process import run
from beluga_mab.perception.camera_files import load_cameras


class VisualizerNode(BelugaNode[VisualizerNodeSettings]):
    """One for the whole search."""

    def __init__(self) -> None:
        super().__init__("visualizer", VisualizerNodeSettings)
        try:
            cameras = load_cameras(self.settings.tracker)
        except InputError as error:  # a replay, away from the machine that has the files
            self.get_logger().warning(f"the cameras are not shown: {error}")
            cameras = []
        shown = [self.resolve(topic) for topic in SHOWN]
        Visualizer(self, self.settings, cameras, lambda: any(map(self.count_subscribers, shown)))


if __name__ == "__main__":
    run(VisualizerNode)
