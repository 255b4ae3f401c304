"""The estimator node: sightings and heights in, odometry and tf out."""

from beluga_mab.components.estimator import Estimator
from beluga_mab.components.settings import EstimatorNodeSettings
from beluga_mab.nodes.base import BelugaNode
from beluga_mab.nodes.process import run
from beluga_mab.nodes.transforms import body_broadcaster


class EstimatorNode(BelugaNode[EstimatorNodeSettings]):
    """One for each vehicle."""

    def __init__(self) -> None:
        super().__init__("estimator", EstimatorNodeSettings)
        Estimator(self, self.settings, self.vehicle, body_broadcaster(self, self.vehicle))


if __name__ == "__main__":
    run(EstimatorNode)
