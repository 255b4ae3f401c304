"""Feeds a vehicle's estimator, and publishes its estimate once a control period."""

import math
from collections.abc import Callable

from beluga_mab.common import topics
from beluga_mab.common.records import (
    RATE,
    Cameras,
    Health,
    Height,
    Level,
    Model,
    PoseLost,
    Sighting,
    State,
)
from beluga_mab.common.wire import Wire
from beluga_mab.components.settings import EstimatorNodeSettings
from beluga_mab.perception.camera_files import load_cameras
from beluga_mab.perception.coverage import Coverage
from beluga_mab.perception.state_estimator import StateEstimator

PERIOD = 1 / RATE
SILENT_S = 1.0


class Estimator:
    """A sighting sets off each control step, which keeps the delay from camera to motor short.

    Where none comes in time, a height does so instead, until the estimator calls the pose stale.
    The controller is then told at once, and the silence that follows keeps the motors off.
    Each estimate also goes to `broadcast`, for tf.
    """

    def __init__(
        self,
        wire: Wire,
        settings: EstimatorNodeSettings,
        vehicle: int,
        broadcast: Callable[[State], None] = lambda _: None,
    ) -> None:
        self._wire, self._broadcast = wire, broadcast
        coverage = Coverage(load_cameras(settings.tracker), settings.tank, settings.field.heights)
        self._estimator = StateEstimator(
            settings.estimator, profile=settings.model, tank=settings.tank, coverage=coverage
        )
        self._publish = wire.sender(topics.ODOMETRY, vehicle)
        self._publish_loss = wire.sender(topics.POSE_LOST, vehicle)
        self._publish_model = wire.sender(topics.MODEL, vehicle)
        self._model: tuple[object, ...] = ()
        self._valid = False
        self._hurried = settings.backend == "sim" and settings.pace > 1
        self._stepped = self._answered = self._height_heard = -math.inf
        wire.listen(topics.SIGHTING, vehicle, self._on_sighting)
        wire.listen(topics.HEIGHT, vehicle, self._on_height)
        wire.listen(topics.CAMERAS, 0, self._on_cameras)
        wire.listen(topics.COMMAND, vehicle, self._estimator.add_command)
        wire.report(self._health, vehicle=vehicle)

    def _on_sighting(self, sighting: Sighting) -> None:
        now = self._wire.stamp()
        self._estimator.add_sighting(sighting, now)
        if abs(now - self._answered) > 0.75 * PERIOD and now != self._stepped:
            self._answered = now
            self._step(now)

    def _on_height(self, height: Height) -> None:
        self._estimator.add_height(height)
        self._height_heard = self._wire.steady()
        self._step_if_due()

    def _on_cameras(self, cameras: Cameras) -> None:
        self._estimator.add_cameras(cameras)
        self._step_if_due()

    def _step_if_due(self) -> None:
        if abs((now := self._wire.stamp()) - self._stepped) > 0.9 * PERIOD:
            self._step(now)

    def _step(self, now: float) -> None:
        # A hurried simulation has two steps under way, so its clock can tick twice between inputs.
        if self._hurried and round((now - self._stepped) / PERIOD, 1) == 2:
            self._step(now - PERIOD)
        self._stepped = now
        if state := self._estimator.estimate(now):
            self._publish(state)
            self._broadcast(state)
        elif self._valid:
            self._publish_loss(PoseLost(now))
        self._valid = state is not None
        learner = self._estimator.learner
        model = learner.profile, learner.learnt, learner.delay, learner.delay_sd, learner.reversed
        if model != self._model:
            self._model = profile, learnt, delay, delay_sd, wrong_way = model
            text = profile.model_dump_json()
            self._publish_model(Model(now, text, learnt, delay, delay_sd, " ".join(wrong_way)))

    def _health(self) -> list[Health]:
        stamp = self._wire.stamp()
        height = self._estimator.height_health(stamp)
        if self._wire.steady() - self._height_heard > SILENT_S:
            height = Health("height", Level.ERROR, "no height is arriving from the board")
        return [height, self._estimator.pose_health(stamp)]
