"""Feeds a vehicle's estimator, and publishes its estimate once a control period."""

import math

from beluga_mab.common import topics
from beluga_mab.common.records import RATE, Command, Health, Height, Level, Sighting
from beluga_mab.common.wire import Wire
from beluga_mab.mission.config import Config
from beluga_mab.perception.estimator import Estimator

PERIOD = 1 / RATE
SILENT_S = 1.0


class Navigator:
    """A frame sets off each control step, which keeps the delay from camera to motor short.

    While no camera sees the vehicle, heights do so instead, until the estimator calls the pose
    stale. Then one zero command goes out, and the silence that follows keeps the motors off.
    """

    def __init__(self, wire: Wire, config: Config, vehicle: int) -> None:
        self._wire = wire
        self._on_tank = config.backend == "tank"
        self._estimator = Estimator(config.estimator, profile=config.model, tank=config.tank)
        self._publish = wire.sender(topics.ODOMETRY, vehicle)
        self._command = wire.sender(topics.COMMAND, vehicle)
        self._valid = False
        self._due = -math.inf
        self._last_step = 0.0
        self._heights_since_step = 0
        self._height_heard = -math.inf
        wire.listen(topics.SIGHTING, vehicle, self._on_sighting)
        wire.listen(topics.HEIGHT, vehicle, self._on_height)
        wire.listen(topics.COMMAND, vehicle, self._estimator.add_command)
        wire.report(self._health, vehicle=vehicle)

    def _on_sighting(self, sighting: Sighting) -> None:
        self._estimator.add_sighting(sighting)
        stamp = sighting.stamp
        if stamp < self._due - 3 * PERIOD:  # the clock went back
            self._due = stamp
        if stamp >= self._due:
            self._due = max(self._due + PERIOD, stamp + PERIOD / 4)
            self._heights_since_step = 0
            self._step(stamp)

    def _on_height(self, height: Height) -> None:
        self._estimator.add_height(height)
        self._height_heard = self._wire.steady()
        self._heights_since_step += 1
        if self._heights_since_step >= 2:
            self._heights_since_step = 1
            if not self._on_tank:  # there a frame is always answered; here one step is one command
                self._due += PERIOD
            stamp = self._last_step + PERIOD
            self._step(stamp if abs(height.stamp - stamp) < 2 * PERIOD else height.stamp - PERIOD)

    def _step(self, stamp: float) -> None:
        # Real frames are old when they arrive, so on the tank the estimate is carried to now.
        self._last_step = self._wire.stamp() if self._on_tank else stamp
        if state := self._estimator.estimate(self._last_step):
            self._publish(state)
        elif self._valid:
            self._command(Command(self._last_step))
        self._valid = state is not None

    def _health(self) -> list[Health]:
        stamp = self._wire.stamp()
        height = self._estimator.height_health(stamp)
        if self._wire.steady() - self._height_heard > SILENT_S:
            height = Health("height", Level.ERROR, "no height is arriving from the board")
        return [height, self._estimator.pose_health(stamp)]
