"""Learn a vehicle's model, its cameras' delay and its wiring in flight.

The method is moving-horizon estimation (Rao, Rawlings and Mayne, 2003): Gauss-Newton steps on the
errors of `balance.Balance` over the last seconds, with older windows summed up as a Gaussian prior.
"""

import math
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any

import numpy as np

from beluga_mab.common.records import RATE, Command
from beluga_mab.vehicle.balance import ENDS, HOP, WIDTH, Balance
from beluga_mab.vehicle.dynamics import advance, follow
from beluga_mab.vehicle.history import SURGE, TURN, Array, History, Trace, bell
from beluga_mab.vehicle.settings import Profile
from beluga_mab.vehicle.wiring import MOTORS, WiringCheck

# What is learnt: how far it may well be from the given profile (an SD), its least and its most.
_UNKNOWNS = {
    "delay": (0.1, -0.3, 0.35),
    "motor_lag": (0.3, 0.0, 0.5),
    "servo_lag": (0.2, 0.0, 0.5),
    "thrust_curve": (0.4, 0.0, 0.9),
    "reverse_efficiency": (0.25, 0.1, 2.0),
    "tail_misalignment": (0.15, -0.6, 0.6),
    "surge_mass": (0.8, 1.0, 1e4),
    "surge_drag": (40.0, 1.0, 1e5),
    "surge_damping": (6.0, 0.0, 1e5),
    "turn_drag": (8.0, 0.0, 1e5),
    "sway_drag": (150.0, 0.0, 1e5),
    "sway_damping": (15.0, 5.0, 1e5),
    "side_thrust": (1.0, 0.0, 2.0),
    "slip": (0.15, 0.0, 2.0),
    "heave_drag": (40.0, 5.0, 1e5),
    "heave_damping": (5.0, 0.0, 1e5),
    "fin_drag": (80.0, 0.0, 1e5),
    "up_gain": (0.7, 1e-3, 10.0),
    "down_gain": (0.7, 1e-3, 10.0),
    "buoyancy": (0.7, -10.0, 10.0),
    "yaw_inertia": (1.5, 0.04, 1e3),
    "yaw_drag": (2.0, 0.1, 1e4),
    "yaw_damping": (0.5, 0.0, 1e4),
    "spin_up": (0.004, -1.0, 1.0),
    "spin_down": (0.004, -1.0, 1.0),
}
# These are learnt as logarithms, so their SD is a share of their value.
_LOGARITHMIC = np.isin(list(_UNKNOWNS), ["surge_mass", "yaw_inertia", "up_gain", "down_gain"])
_SD, _LEAST, _MOST = np.array(list(_UNKNOWNS.values())).T
_USUAL_REVERSE = 0.6  # more reverse thrust than this is not counted on until it is seen
_ITERATIONS = 5
_SETTLED = 4.0  # squared length of a step, in SDs of the result, that ends the iterations
_NUDGE = 1e-3  # SDs, for derivatives
_STEP_SHARES = np.array([1.0, 0.4, 0.1, 0.0])[:, None]  # of a Gauss-Newton step, all tried

_LEAST_ERROR = np.array([0.012, 0.012, 0.008, 0.04])[:, None]  # m/s² and rad/s², in any window
_NEIGHBOURS = sum(w * np.eye(len(ENDS), k=k - 5) for k, w in enumerate(bell(11)))
_OVERLAP = 3.0  # windows that count as one measurement
_MEMORY = 3000.0  # usable windows after which a window counts 1/e as much
_LEARNT_DOUBT = 0.15
_LEAST_DOUBT = 0.04  # the tether, which the model lacks
_LEAST_DELAY_SD = 0.012  # s; cameras differ among themselves

_FIRST_PERIOD, _LAST_PERIOD = 0.6, 7.0  # s between fits, before and long after the model is learnt
_WIRING_PERIOD = 0.4  # s
_FIRST_MOVE = 3.5  # s in which each motor is tried, before any is named and the vehicle stopped


class ModelLearner:
    """Learns one vehicle's model from its commands, its cameras' poses and its heights.

    `profile` starts as the given one and is always valid. The poses' stamps follow the exposures by
    `delay` seconds, give or take `delay_sd`. `doubt` is the relative error of the model's thrust,
    braking and turning, and `learnt` says that it has been small enough for full speed. `reversed`
    names those of thrust, vertical and tail that act the wrong way; nothing is learnt after that.
    """

    def __init__(self, profile: Profile) -> None:
        self.profile = profile
        self.delay = 0.0
        self.delay_sd = _UNKNOWNS["delay"][0]
        self.learnt = False
        self.doubt = 1.0
        self.reversed: tuple[str, ...] = ()
        self._given = profile.model_dump() | {"delay": 0.0, "buoyancy": 0.0}
        self._given["reverse_efficiency"] = min(profile.reverse_efficiency, _USUAL_REVERSE)
        given = np.array([self._given[name] for name in _UNKNOWNS])
        # The unknowns are held as SDs from the given profile, so the first prior is a unit normal.
        self._origin = _logarithms(given)
        self._low = (_logarithms(np.minimum(_LEAST, given)) - self._origin) / _SD
        self._high = (_logarithms(_MOST) - self._origin) / _SD
        self._estimate = np.zeros(len(given))
        self._old_information = np.zeros((len(given), len(given)))
        self._old_evidence = np.zeros(len(given))
        self._wiring = WiringCheck()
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
        self._fitting: Iterator[bool] = iter(())
        self._first_move = math.inf
        self._fit_due = self._wiring_due = self._summed_until = -math.inf

    def update(self, now: float) -> bool:
        """Do the work that is due, if any, and say whether the attributes have changed."""
        signs = self._wiring.signs
        if now >= max(self._wiring_due, self._first_move + _FIRST_MOVE) and len(signs) < len(
            MOTORS
        ):
            self._wiring_due = now + (_LAST_PERIOD if self.learnt else _WIRING_PERIOD)
            self._wiring.examine(self._history.trace(math.floor(now * RATE)))
            named, self.reversed = self.reversed, tuple(m for m in MOTORS if signs.get(m) == -1)
            return self.reversed != named
        if now >= self._fit_due:
            self._fit_due = now + self._period
            self._fitting = self._fit(self._history.trace(math.floor(now * RATE / HOP) * HOP))
            return False
        return not self.reversed and next(self._fitting, False)

    def _fit(self, trace: Trace) -> Iterator[bool]:
        """Fit the model to a trace, a part in each control step. Yields whether that is done."""
        if not trace.commands[::2].any():
            return
        balance = Balance(trace)
        ends = trace.end - ENDS[-1] + ENDS
        usable = balance.usable & (ends > self._summed_until)
        if not usable.any():
            return
        for _ in range(_ITERATIONS):
            yield False
            slopes, errors, weights = self._linearise(balance, usable)
            before = self._estimate
            information = self._step(balance, slopes, errors, weights)
            if (self._estimate - before) @ information @ (self._estimate - before) < _SETTLED:
                break
        yield False
        # Windows that the next trace will lack join the prior.
        self._period = min((1.3 if self.learnt else 1.05) * self._period, _LAST_PERIOD)
        self._fit_due = trace.end / RATE + self._period
        self._summed_until = max(self._summed_until, ends[0] + self._period * RATE + WIDTH / 2)
        leaving = ends <= self._summed_until
        old = (slopes * weights * leaving).reshape(len(slopes), -1)
        fading = math.exp(-(usable[TURN] & leaving).sum() / _MEMORY)
        gained = old @ old.T
        self._old_information = fading * self._old_information + gained
        pull = gained @ before - old @ (errors * weights).ravel()
        self._old_evidence = fading * self._old_evidence + pull
        self._publish(np.linalg.inv(information))
        yield True

    def _linearise(self, balance: Balance, usable: Array) -> tuple[Array, Array, Array]:
        """The errors' derivatives, the errors, and weights that are small where those are large."""
        errors = balance.errors(self._nudged())
        slopes, errors = (errors[1:] - errors[0]) / _NUDGE, errors[0]
        local = (usable * errors**2) @ _NEIGHBOURS / np.maximum(usable @ _NEIGHBOURS, 1e-9)
        excess = 1 + local / _LEAST_ERROR**2
        excess = np.maximum(excess, excess[SURGE] / 4)
        return slopes, errors, usable / (_LEAST_ERROR * np.sqrt(_OVERLAP * excess))

    def _step(self, balance: Balance, slopes: Array, errors: Array, weights: Array) -> Array:
        """Take one Gauss-Newton step within the bounds, and return the information matrix."""
        here = self._estimate
        prior = np.eye(len(here)) + self._old_information
        jacobian = (slopes * weights).reshape(len(here), -1)
        information = prior + jacobian @ jacobian.T
        downhill = self._old_evidence - prior @ here - jacobian @ (errors * weights).ravel()
        step, free = np.zeros(len(here)), np.ones(len(here), bool)
        while True:  # an unknown that would pass its bound is held there, and the rest solved again
            rest = downhill - information @ (step * ~free)
            step[free] = np.linalg.solve(information[free][:, free], rest[free])
            bounded = np.clip(step, self._low - here, self._high - here)
            if (bounded == step).all():
                break
            step, free = bounded, free & (bounded == step)
        trials = here + _STEP_SHARES * step
        costs = ((balance.errors(self._models(trials)) * weights) ** 2).sum(axis=(1, 2))
        costs += ((trials @ prior - 2 * self._old_evidence) * trials).sum(axis=1)
        self._estimate = trials[costs.argmin()]
        return np.asarray(information)

    def _nudged(self) -> SimpleNamespace:
        """The present model, and then one for a nudge to each unknown."""
        count = len(self._estimate)
        return self._models(self._estimate + _NUDGE * np.eye(count + 1, count, k=-1))

    def _models(self, estimates: Array) -> SimpleNamespace:
        """Every parameter as a column, with a row for each estimate."""
        values = self._origin + _SD * estimates
        values[:, _LOGARITHMIC] = np.exp(values[:, _LOGARITHMIC])
        ones = np.ones((len(values), 1))
        columns = dict(zip(_UNKNOWNS, values.T[:, :, None], strict=True))
        columns |= {name: ones * v for name, v in self._given.items() if name not in columns}
        # Motion shows only ratios of force to mass, so this one keeps its share of the surge's.
        columns["sway_mass"] *= columns["surge_mass"] / self._given["surge_mass"]
        return SimpleNamespace(**columns)

    def _publish(self, covariance: Array) -> None:
        models = self._nudged()
        values = {name: float(column[0, 0]) for name, column in vars(models).items()}
        self.delay = values.pop("delay")
        self.delay_sd = math.hypot(_SD[0] * math.sqrt(covariance[0, 0]), _LEAST_DELAY_SD)
        # A profile says how buoyant a vehicle is by the height at which it floats.
        shift = values.pop("buoyancy") / max(values["tether_weight"], 1e-9)
        values["neutral_height"] = min(max(values["neutral_height"] + shift, -50.0), 50.0)
        values["sway_mass"] = min(max(values["sway_mass"], 1.0), 1e4)
        self.profile = Profile(**{name: float(f"{v:.4g}") + 0.0 for name, v in values.items()})
        changes = _manoeuvres(models)
        slopes = (changes[1:] / changes[0] - 1) / _NUDGE
        variance = (slopes * (covariance @ slopes)).sum(axis=0).max()
        self.doubt = min(math.sqrt(variance + _LEAST_DOUBT**2), 1.0)
        checked = self._wiring.signs.keys() >= {"thrust", "tail"}
        self.learnt |= checked and self.doubt < _LEARNT_DOUBT


def _logarithms(values: Array) -> Array:
    return np.where(_LOGARITHMIC, np.log(np.where(_LOGARITHMIC, values, 1.0)), values)


def _manoeuvres(models: SimpleNamespace) -> Array:
    """Each model's change of velocity in a second of starting, of braking and of turning."""
    surge = np.array([0.0, 0.3, 0.1])
    commands = np.array([[170.0, -100.0, 170.0], [0.0, 0.0, 1.0]])
    motion: Any = (0.0, 0.0, 0.0, 0.0, surge, 0.0, 0.0, 0.0)
    thrust: Any = 0.0
    tail: Any = 0.0
    for _ in range(5):
        thrust = follow(thrust, commands[0], models.motor_lag, 0.2)
        tail = follow(tail, commands[1], models.servo_lag, 0.2)
        motion = advance(models, motion, thrust, tail, 0.0, 0.2, maths=np)
    return np.hstack([(motion[4] - surge)[:, :2], motion[7][:, 2:]])
