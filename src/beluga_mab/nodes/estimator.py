"""The estimator node: sightings and heights in, odometry out."""

from beluga_mab.components.estimator import Estimator
from beluga_mab.nodes.base import BelugaNode, run


class EstimatorNode(BelugaNode):
    """One for each vehicle."""

    def __init__(self) -> None:
        super().__init__("estimator")
        Estimator(self, self.config, self.vehicle)


if __name__ == "__main__":
    run(EstimatorNode)
