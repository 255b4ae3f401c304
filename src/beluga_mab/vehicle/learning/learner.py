"""Learn a vehicle's model, its cameras' delay and its wiring in flight."""

import math
from collections.abc import Iterator

from beluga_mab.common.records import RATE, Command
from beluga_mab.vehicle.learning.force_balance import HOP
from beluga_mab.vehicle.learning.history import History
from beluga_mab.vehicle.learning.horizon_fit import Fitted, HorizonFit
from beluga_mab.vehicle.learning.polarity_check import MOTORS, PolarityCheck
from beluga_mab.vehicle.settings import Profile

_LEARNT_DOUBT = 0.15
_FIRST_PERIOD, _LAST_PERIOD = 0.6, 7.0  # s between fits, at first and in the end
_SLOWING, _SLOWING_ONCE_LEARNT = 1.05, 1.3  # from one period to the next
_POLARITY_PERIOD = 0.4  # s
_FIRST_MOVE = 3.5  # s in which each motor is tried, before any is named and the vehicle stopped


class ModelLearner:
    """Learns one vehicle's model from its commands, its cameras' poses and its heights.

    `profile` starts as the given one and is always valid. The poses' stamps follow the exposures by
    `delay` seconds, give or take `delay_sd`. `doubt` is the relative error of the model's thrust,
    braking and turning, and `learnt` says that it has been small enough for full speed. `reversed`
    names those of thrust, vertical and tail that act the wrong way; nothing is learnt after that.
    """

    def __init__(self, profile: Profile) -> None:
        self.profile, self.delay, self.delay_sd, self.doubt = Fitted(profile)
        self.learnt = False
        self.reversed: tuple[str, ...] = ()
        self._fit, self._polarity = HorizonFit(profile), PolarityCheck()
        self._period = _FIRST_PERIOD
        self._first_move = math.inf
        self.restart()

    def add_command(self, command: Command) -> None:
        """Note a command. It acts from its stamp until the next, or for half a second."""
        self._history.add_command(command)
        if command.thrust or command.vertical:
            self._first_move = min(self._first_move, command.stamp)

    def add_pose(self, camera: int, stamp: float, x: float, y: float, yaw: float) -> None:
        """Note a good sighting. Each `camera` may have a slowly varying offset of its own."""
        self._history.add_pose(camera, stamp, x, y, yaw)

    def add_height(self, stamp: float, z: float) -> None:
        """Note a height, whose stamp is taken to be true."""
        self._history.add_height(stamp, z)

    def restart(self) -> None:
        """Drop the histories, since the clock has jumped. What is learnt is kept."""
        self._history = History()
        self._fit.restart()
        self._fitting: Iterator[Fitted | None] = iter(())
        self._first_move = math.inf
        self._fit_due = self._polarity_due = -math.inf

    def update(self, now: float) -> bool:
        """Do one part of the work that is due, and say whether the attributes have changed."""
        undecided = len(self._polarity.signs) < len(MOTORS)
        if undecided and now >= max(self._polarity_due, self._first_move + _FIRST_MOVE):
            return self._check_polarity(now)
        for fitted in self._fitting:
            if fitted:
                self._adopt(fitted)
            return bool(fitted)
        if now >= self._fit_due:
            self._fit_due = now + self._period
            trace = self._history.trace(math.floor(now * RATE / HOP) * HOP)
            if not self.reversed:
                self._fitting = self._fit.fit(trace, next_in=self._period)
        return False

    def _check_polarity(self, now: float) -> bool:
        self._polarity_due = now + (self._period if self.learnt else _POLARITY_PERIOD)
        self._polarity.examine(self._history.trace(math.floor(now * RATE)))
        before = self.reversed
        self.reversed = tuple(motor for motor in MOTORS if self._polarity.signs.get(motor) == -1)
        return self.reversed != before

    def _adopt(self, fitted: Fitted) -> None:
        self.profile, self.delay, self.delay_sd, self.doubt = fitted
        checked = self._polarity.signs.get("thrust") == self._polarity.signs.get("tail") == 1
        self.learnt |= checked and self.doubt < _LEARNT_DOUBT
        slowing = _SLOWING_ONCE_LEARNT if self.learnt else _SLOWING
        self._period = min(slowing * self._period, _LAST_PERIOD)
