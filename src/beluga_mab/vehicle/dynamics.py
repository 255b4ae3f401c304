"""The vehicle's equations of motion, shared by the simulator, the estimator and `identify`.

With the default profile they are the model of Princeton's DCSL (leonard-lab/systemID).
"""

import math
from types import ModuleType, SimpleNamespace

from beluga_mab.common.records import MOTOR_LIMIT
from beluga_mab.vehicle.settings import Profile

COMMAND_LIFE = 0.5
"""Seconds without a command after which a model takes the motors to have stopped."""

Motion = tuple[float, float, float, float, float, float, float, float]
"""x, y, z, yaw, surge, sway, heave and yaw rate: as in `State.motion`."""


def advance(
    model: Profile | SimpleNamespace,
    motion: Motion,
    thrust: float,
    tail: float,
    vertical: float,
    dt: float,
    *,
    pull: tuple[float, float, float] = (0.0, 0.0, 0.0),
    maths: ModuleType = math,
) -> Motion:
    """The motion `dt` seconds later. Yaw is not wrapped.

    The inputs are those that act, after the profile's lags (see `follow`). `pull` is an outside
    force in the tank's frame, in newtons. Drag is integrated implicitly, which is stable for any
    drag; keep steps to 0.06 s. There is no branch: with `maths=numpy`, arrays may stand for any of
    the numbers.
    """
    x, y, z, yaw, surge, sway, heave, rate = motion
    pull_x, pull_y, pull_z = pull
    middle = yaw + 0.5 * dt * rate
    cos, sin = maths.cos(middle), maths.sin(middle)
    force = model.thrust_gain * thrust * (1 + model.thrust_curve * (abs(thrust) / MOTOR_LIMIT - 1))
    force = force + 0.5 * (1 - model.reverse_efficiency) * (abs(force) - force)
    tail = tail + model.tail_misalignment
    side = force * maths.sin(tail)
    up = 0.5 * (vertical + abs(vertical))
    down = vertical - up

    mass = model.surge_mass
    push = force * maths.cos(tail) + pull_x * cos + pull_y * sin
    drag = model.surge_damping + model.surge_drag * abs(surge) + model.turn_drag * abs(rate)
    new_surge = (mass * surge + dt * push) / (mass + dt * drag)

    mass = model.sway_mass
    push = model.side_thrust * side - model.slip * mass * surge * rate
    push = push + pull_y * cos - pull_x * sin
    drag = model.sway_damping + model.sway_drag * abs(sway)
    new_sway = (mass * sway + dt * push) / (mass + dt * drag)

    mass = model.heave_mass
    push = model.up_gain * up + model.down_gain * down + pull_z
    push = push + model.tether_weight * (model.neutral_height - z)
    drag = model.heave_damping + model.heave_drag * abs(heave) + model.fin_drag * abs(surge)
    new_heave = (mass * heave + dt * push) / (mass + dt * drag)

    mass = model.yaw_inertia
    push = -model.tail_arm * side - model.spin_up * up - model.spin_down * down
    drag = model.yaw_damping + model.yaw_drag * abs(rate)
    new_rate = (mass * rate + dt * push) / (mass + dt * drag)

    half = 0.5 * dt
    ahead, aside = half * (surge + new_surge), half * (sway + new_sway)
    return (
        x + ahead * cos - aside * sin,
        y + ahead * sin + aside * cos,
        z + half * (heave + new_heave),
        yaw + half * (rate + new_rate),
        new_surge,
        new_sway,
        new_heave,
        new_rate,
    )


def clip(value: float, low: float, high: float) -> float:
    """`value`, or the nearer end of the range that it lies outside."""
    return low if value < low else high if value > high else value


def follow(value: float, target: float, lag: float, dt: float) -> float:
    """`value` after `dt` seconds of a first-order lag towards `target`."""
    return target + (value - target) * (lag / (lag + dt + 1e-12))
