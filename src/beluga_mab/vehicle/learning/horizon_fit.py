"""Fit a vehicle's model and its cameras' delay to one trace after another.

The method is moving-horizon estimation (Rao, Rawlings and Mayne, 2003): Gauss-Newton steps on the
errors of `ForceBalance` over the last seconds, with older windows summed up as a Gaussian prior.
"""

import math
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from beluga_mab.common.records import RATE
from beluga_mab.vehicle.columns import PROPELLERS
from beluga_mab.vehicle.dynamics import advance, clip, follow
from beluga_mab.vehicle.learning.force_balance import ENDS, WIDTH, ForceBalance
from beluga_mab.vehicle.learning.history import SURGE, TICKS, TURN, Array, Trace, bell
from beluga_mab.vehicle.settings import Profile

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
_DELAY = list(_UNKNOWNS).index("delay")
_USUAL_REVERSE = 0.6  # more reverse thrust than this is not counted on until it is seen

_NUDGE = 1e-3  # SDs, for derivatives
_ITERATIONS = 5
_SETTLED = 4.0  # squared length of a step, in SDs of the result, that ends the iterations
_STEP_SHARES = np.array([1.0, 0.4, 0.1, 0.0])[:, None]  # of a Gauss-Newton step, all tried

_LEAST_ERROR = np.array([0.012, 0.012, 0.008, 0.04])[:, None]  # m/s² and rad/s², in any window
_NEIGHBOURS = sum(w * np.eye(len(ENDS), k=k - 5) for k, w in enumerate(bell(11)))
_OVERLAP = 3.0  # windows that count as one measurement
_MEMORY = 3000.0  # usable windows after which a window counts 1/e as much
_LEAST_DOUBT = 0.04  # the tether, which the model lacks
_LEAST_DELAY_SD = 0.012  # s; cameras differ among themselves


class Fitted(NamedTuple):
    """A fit's result. `doubt` is the relative SD of its starting, braking and turning."""

    profile: Profile
    delay: float = 0.0
    delay_sd: float = float(_SD[_DELAY])
    doubt: float = 1.0


class _Linearised(NamedTuple):
    """The windows' weights, and their weighted errors and derivatives at an estimate."""

    estimate: Array
    weights: Array
    errors: Array
    slopes: Array

    def normal_equations(self, windows: Array | bool = True) -> tuple[Array, Array]:
        """The information matrix and vector of some windows."""
        jacobian = (self.slopes * windows).reshape(len(self.estimate), -1)
        information = jacobian @ jacobian.T
        return information, information @ self.estimate - jacobian @ self.errors.ravel()


class HorizonFit:
    """Holds the unknowns as SDs from the given profile, so the first prior is a unit normal."""

    def __init__(self, profile: Profile) -> None:
        self._given = profile.model_dump() | {"delay": 0.0, "buoyancy": 0.0}
        self._given["reverse_efficiency"] = min(profile.reverse_efficiency, _USUAL_REVERSE)
        given = np.array([self._given[name] for name in _UNKNOWNS])
        self._least = np.minimum(_LEAST, given)
        self._origin = _logarithms(given)
        self._low = (_logarithms(self._least) - self._origin) / _SD
        self._high = (_logarithms(_MOST) - self._origin) / _SD
        self._estimate = np.zeros(len(given))
        self._old_matrix = np.zeros((len(given), len(given)))
        self._old_vector = np.zeros(len(given))
        self._summed_until = -math.inf

    def restart(self) -> None:
        """Expect traces on another clock."""
        self._summed_until = -math.inf

    def fit(self, trace: Trace, *, next_in: float) -> Iterator[Fitted | None]:
        """Yield None between the parts of the work, and then the result if the trace shows any.

        Windows that a trace `next_in` seconds later will lack join the prior.
        """
        if not trace.commands[PROPELLERS].any():
            return
        balance = ForceBalance(trace)
        ends = trace.end - TICKS + ENDS
        usable = balance.usable & (ends > self._summed_until)
        if not usable.any():
            return
        for _ in range(_ITERATIONS):
            yield None
            linear = self._linearise(balance, usable)
            information = self._step(balance, linear)
            step = self._estimate - linear.estimate
            if step @ information @ step < _SETTLED:
                break
        yield None
        self._summed_until = max(self._summed_until, ends[0] + next_in * RATE + WIDTH / 2)
        leaving = ends <= self._summed_until
        matrix, vector = linear.normal_equations(leaving)
        fading = math.exp(-(usable[TURN] & leaving).sum() / _MEMORY)
        self._old_matrix = fading * self._old_matrix + matrix
        self._old_vector = fading * self._old_vector + vector
        yield self._result(np.linalg.inv(information))

    def _linearise(self, balance: ForceBalance, usable: Array) -> _Linearised:
        """Weigh each window by the errors round it, so a snag or a knock counts for little."""
        nudged = balance.errors(self._nudged())
        errors = nudged[0]
        local = (usable * errors**2) @ _NEIGHBOURS / np.maximum(usable @ _NEIGHBOURS, 1e-9)
        excess = 1 + local / _LEAST_ERROR**2
        excess = np.maximum(excess, excess[SURGE] / 4)  # what upsets the surge may upset the rest
        weights = usable / (_LEAST_ERROR * np.sqrt(_OVERLAP * excess))
        slopes = (nudged[1:] - errors) / _NUDGE
        return _Linearised(self._estimate, weights, errors * weights, slopes * weights)

    def _step(self, balance: ForceBalance, linear: _Linearised) -> Array:
        """Take one Gauss-Newton step within the bounds, and return the information matrix."""
        here = self._estimate
        prior = np.eye(len(here)) + self._old_matrix
        matrix, vector = linear.normal_equations()
        goal = _solve_within(prior + matrix, self._old_vector + vector, self._low, self._high)
        trials = here + _STEP_SHARES * (goal - here)
        costs = ((balance.errors(self._models(trials)) * linear.weights) ** 2).sum(axis=(1, 2))
        costs += ((trials @ prior - 2 * self._old_vector) * trials).sum(axis=1)
        self._estimate = trials[costs.argmin()]
        return np.asarray(prior + matrix)

    def _nudged(self) -> SimpleNamespace:
        """The present model, and then one for a nudge to each unknown."""
        count = len(self._estimate)
        return self._models(self._estimate + _NUDGE * np.eye(count + 1, count, k=-1))

    def _models(self, estimates: Array) -> SimpleNamespace:
        """Every parameter as a column, with a row for each estimate."""
        values = self._origin + _SD * estimates
        values[:, _LOGARITHMIC] = np.exp(values[:, _LOGARITHMIC])
        values = np.maximum(values, self._least)  # rounding may pass a bound
        ones = np.ones((len(values), 1))
        columns = dict(zip(_UNKNOWNS, values.T[:, :, None], strict=True))
        columns |= {name: ones * v for name, v in self._given.items() if name not in columns}
        # Motion shows only ratios of force to mass, so this one keeps its share of the surge's.
        share = self._given["sway_mass"] / self._given["surge_mass"]
        columns["sway_mass"] = np.clip(share * columns["surge_mass"], 1.0, 1e4)
        return SimpleNamespace(**columns)

    def _result(self, covariance: Array) -> Fitted:
        models = self._nudged()
        values = {name: float(column[0, 0]) for name, column in vars(models).items()}
        delay = values.pop("delay")
        delay_sd = math.hypot(_SD[_DELAY] * math.sqrt(covariance[_DELAY, _DELAY]), _LEAST_DELAY_SD)
        # A profile says how buoyant a vehicle is by the height at which it floats.
        shift = values.pop("buoyancy") / max(values["tether_weight"], 1e-9)
        values["neutral_height"] = clip(values["neutral_height"] + shift, -50.0, 50.0)
        profile = Profile(**{name: float(f"{value:.4g}") for name, value in values.items()})
        changes = _manoeuvres(models)
        slopes = (changes[1:] / changes[0] - 1) / _NUDGE
        variance = (slopes * (covariance @ slopes)).sum(axis=0).max()
        return Fitted(profile, delay, delay_sd, min(1.0, math.sqrt(variance + _LEAST_DOUBT**2)))


def _solve_within(matrix: Array, vector: Array, low: Array, high: Array) -> Array:
    """Solve a linear system. An unknown that passes a bound is held there, and the rest redone."""
    solution, free = np.zeros(len(vector)), np.ones(len(vector), bool)
    while True:
        rest = vector - matrix @ (solution * ~free)
        solution[free] = np.linalg.solve(matrix[free][:, free], rest[free])
        beyond = (solution < low) | (solution > high)
        if not beyond.any():
            return solution
        solution, free = np.clip(solution, low, high), free & ~beyond


def _logarithms(values: Array) -> Array:
    return np.where(_LOGARITHMIC, np.log(np.where(_LOGARITHMIC, values, 1.0)), values)


def _manoeuvres(models: SimpleNamespace) -> Array:
    """Each model's change of velocity in a second of starting, of braking and of turning."""
    surge = np.array([0.0, 0.3, 0.1])
    thrusts: Any = np.array([170.0, -100.0, 170.0])
    tails: Any = np.array([0.0, 0.0, 1.0])
    motion: Any = (0.0, 0.0, 0.0, 0.0, surge, 0.0, 0.0, 0.0)
    thrust: Any = 0.0
    tail: Any = 0.0
    for _ in range(5):
        thrust = follow(thrust, thrusts, models.motor_lag, 0.2)
        tail = follow(tail, tails, models.servo_lag, 0.2)
        motion = advance(models, motion, thrust, tail, 0.0, 0.2, maths=np)
    *_, new_surge, _, _, rate = motion
    return np.asarray(np.where(tails, rate, new_surge - surge))
