"""Guidance: the speed and turn rate that lead to a point."""

import math
from typing import NamedTuple

from beluga_mab.common.angles import wrap
from beluga_mab.common.records import State
from beluga_mab.vehicle.control_model import MODEL_MARGIN, ControlModel, Demand, VelocityLimits
from beluga_mab.vehicle.dynamics import clip
from beluga_mab.vehicle.route import Point, offset
from beluga_mab.vehicle.tether import twist_cost

STOP_BEYOND_M = 0.02
"""How far past a point the vehicle plans to stop, so that it does not stop short."""
INWARD_MISS_SHARE = 0.7
"""Share of the arrival radius by which the vehicle may keep inward of an outer arm."""

# Steering to a point.
_HEADING_LEAD_S = 0.25  # by which steering anticipates the present turn
_MIN_DRIFT_SURGE_MPS = 0.2  # at a lower surge, the angle of drift is worked out as if at this one
_CORNER_LOOKAHEAD_M = 0.6  # a nearer corner is aimed through
_TURN_ONLY_BEYOND_RAD = 1.5  # of heading error, beyond which the propeller only turns the vehicle
_SPEED_RAMP_RAD = 0.8  # over which the speed then rises
_OVERSPEED_GAIN = 0.6  # extra gain on a speed that is above a falling demand

# Choosing which way to turn. Costs are in radians of extra turning.
_EITHER_WAY_BEYOND_RAD = 1.3  # of heading error, beyond which the long way round may be better
_WALL_COST_PER_MPS = 30.0  # of too much speed to turn inside the fence
_TURN_CREDIT_S = 1.0  # a turn that is under way is worth this much of itself

# Holding a point.
_HOLD_WITHIN_M = 0.4  # a nearer point may be backed up to
_HOLD_BEYOND_RAD = 0.8  # of heading error, with which driving on would only circle a near point
_HOLD_HEADING_GAIN_SHARE = 0.5
_CLOSED_PER_LATENCY_SHARE = 0.7  # of the last distance
_WAY_CLOSED_BELOW_MPS = 0.05  # a lower speed limit closes that way
_SIDEWAYS_DEADBAND_M = 0.06  # a smaller sideways error is not worth turning for
_DEADBAND_SLACK_SHARE = 0.4  # the most of a target's slack that the deadband may take
_MIN_PIVOT_M = 0.08
_PIVOT_DEADBAND_M = 0.04  # turning does nothing for a point that is level with the pivot
_LEAN_RAD_PER_M = 2.5  # of sideways error, in a hold at a fixed heading

# Turning early at an outer arm, from which the next is likely to lie inward.
_OUTER_ARM_FENCE_SHARE = 0.5  # of the fence's radius, beyond which an arm is an outer one
_FACING_OUTWARD_RAD = 1.0  # off the tank's centre, beyond which an early turn pays
_ARC_START_M = 0.3  # outside the arrival circle
_ARC_ABOVE_MPS = 0.1  # a slower vehicle is manoeuvring, and not passing
_ARC_COAST_ABOVE_RADPS = 0.65  # a tighter arc needs all of the thrust
_SWING_DRIFT_SHARE = 0.8  # of the arrival radius, to which a vehicle may drift while it swings
_SWING_OVERSHOOT_SHARE = 0.4  # the same, past the arm


class Target(NamedTuple):
    """A point, and the metres beyond it within which to be able to stop; with none, it is held.

    A hold may stray by `slack` metres.
    """

    point: Point
    run_out: float = 0.0
    slack: float = math.inf


def steer(
    state: State, target: Target, twist: float, model: ControlModel, limits: VelocityLimits
) -> Demand:
    """Head for a target, the way round that suits the wall and the tether's `twist`."""
    distance, error = _polar(state, target.point)
    aside = distance * math.sin(error)
    if distance < _HOLD_WITHIN_M and (not target.run_out or abs(error) > _HOLD_BEYOND_RAD):
        return _hold(state, distance * math.cos(error), aside, target.slack, model, limits)
    if abs(error) > _EITHER_WAY_BEYOND_RAD:
        error = min(
            error,
            error - math.copysign(math.tau, error),
            key=lambda turn: _turn_cost(state, turn, model, limits) + twist_cost(twist + turn),
        )
    top, facing = model.max_speed, _facing(error)
    # Any faster, and the point would lie inside the turning circle.
    orbit = MODEL_MARGIN * model.turn_rate * distance * distance / (2 * abs(aside) + 1e-9)
    ceiling = min(top, orbit, model.stopping_speed(distance + target.run_out + STOP_BEYOND_M))
    drift = math.atan2(state.sway, max(state.surge, _MIN_DRIFT_SURGE_MPS))
    rate = _turn(state, error - drift, model)
    if top * facing < state.surge < ceiling:
        return None, rate  # braking would cost the thrust that turns the vehicle
    return _braked(state, min(ceiling, max(top * facing, state.surge))), rate


def pass_through(
    state: State, point: Point, twist: float, model: ControlModel, limits: VelocityLimits
) -> Demand:
    """Head for a corner of a route, without slowing for it."""
    east, north = offset((state.x, state.y), point)
    stretch = max(1.0, _CORNER_LOOKAHEAD_M / (math.hypot(east, north) + 1e-9))
    aim = state.x + stretch * east, state.y + stretch * north
    return steer(state, Target(aim, _CORNER_LOOKAHEAD_M), twist, model, limits)


def spin(state: State, point: Point, rate: float, model: ControlModel) -> Demand:
    """Turn on the spot at a rate. A near point is drawn to the pivot, so as to stay near it."""
    distance, error = _polar(state, point)
    if distance > _HOLD_WITHIN_M:
        return None, rate
    ahead, aside = distance * math.cos(error), distance * math.sin(error)
    return _closing(state, ahead - model.pivot - math.copysign(1, rate) * aside, model), rate


def hold_heading(state: State, point: Point, axis: float, model: ControlModel) -> Demand:
    """Hold a point at about the heading `axis`, against a tether that pulls from astern.

    The bow leans towards the point, so the thrust that holds the tether also closes the error
    across the hull.
    """
    east, north = offset((state.x, state.y), point)
    across = north * math.cos(axis) - east * math.sin(axis)
    ahead = east * math.cos(state.yaw) + north * math.sin(state.yaw)
    error = wrap(axis + _LEAN_RAD_PER_M * across - state.yaw)
    return _closing(state, ahead, model), _turn(state, _HOLD_HEADING_GAIN_SHARE * error, model)


def cut_inward(state: State, arm: Point, fence: float, model: ControlModel) -> Demand | None:
    """Cross the arrival circle of an outer arm on an arc that already turns for the next arm."""
    radius = model.gains.arrival_radius
    distance, error = _polar(state, arm)
    if distance > radius + _ARC_START_M or not (side := _inward(state, arm, fence)):
        return None
    miss, aside = INWARD_MISS_SHARE * radius, side * distance * math.sin(error)
    if state.surge < _ARC_ABOVE_MPS or distance * math.cos(error) <= miss or abs(aside) > 2 * miss:
        return None
    rate = 2 * state.surge * (aside + miss) / (distance * distance - miss * miss)
    return None if rate > _ARC_COAST_ABOVE_RADPS else model.max_speed, side * rate


def swing_inward(
    state: State, arm: Point, fence: float, model: ControlModel, seconds: float
) -> Demand | None:
    """At an outer arm, turn for the next while coasting through the last `seconds` of a dwell."""
    distance, error = _polar(state, arm)
    short, aside = distance * math.cos(error) - seconds * state.surge, distance * math.sin(error)
    radius = model.gains.arrival_radius
    reach = math.hypot(short, aside) + model.pivot
    if short < -_SWING_OVERSHOOT_SHARE * radius or reach > _SWING_DRIFT_SHARE * radius:
        return None
    side = _inward(state, arm, fence)
    return (None, side * math.pi / 2) if side else None


def _hold(
    state: State,
    ahead: float,
    aside: float,
    slack: float,
    model: ControlModel,
    limits: VelocityLimits,
) -> Demand:
    """Close the error along the hull, and turn bow or stern towards the rest.

    The hull turns about its pivot, so a point behind that is reached by swinging the stern.
    """
    lever = ahead - max(model.pivot, _MIN_PIVOT_M)
    if limits.ahead < _WAY_CLOSED_BELOW_MPS:  # no way forward, so it has to come stern first
        lever = min(lever, -_MIN_PIVOT_M)
    elif limits.astern > -_WAY_CLOSED_BELOW_MPS:
        lever = max(lever, _MIN_PIVOT_M)
    error = math.atan2(aside * lever, lever * lever + _PIVOT_DEADBAND_M**2)
    deadband = min(_SIDEWAYS_DEADBAND_M, _DEADBAND_SLACK_SHARE * slack)
    error *= clip(abs(aside) / deadband - 1, 0.0, 1.0)
    return _closing(state, ahead, model), _turn(state, _HOLD_HEADING_GAIN_SHARE * error, model)


def _closing(state: State, ahead: float, model: ControlModel) -> float:
    """The surge that closes a short distance along the hull."""
    speed = _CLOSED_PER_LATENCY_SHARE * abs(ahead) / model.latency
    speed = min(model.stopping_speed(abs(ahead) + STOP_BEYOND_M), speed)
    return _braked(state, math.copysign(speed, ahead))


def _turn_cost(state: State, turn: float, model: ControlModel, limits: VelocityLimits) -> float:
    too_fast = max(0.0, state.surge - model.swerving_speed(limits, turn))
    return abs(turn - _TURN_CREDIT_S * state.yaw_rate) + _WALL_COST_PER_MPS * too_fast


def _braked(state: State, speed: float) -> float:
    """Ask for less than a falling speed, which a P loop would otherwise trail."""
    return speed - _OVERSPEED_GAIN * (state.surge - speed) if state.surge > speed > 0 else speed


def _polar(state: State, point: Point) -> tuple[float, float]:
    east, north = offset((state.x, state.y), point)
    return math.hypot(east, north), wrap(math.atan2(north, east) - state.yaw)


def _inward(state: State, arm: Point, fence: float) -> float:
    """1 or -1 for the turn, left or right, that leads inward from an outer arm; else 0."""
    x, y = arm
    angle = wrap(math.atan2(-y, -x) - state.yaw)
    outer = math.hypot(x, y) > _OUTER_ARM_FENCE_SHARE * fence
    return math.copysign(1.0, angle) if outer and abs(angle) > _FACING_OUTWARD_RAD else 0.0


def _facing(error: float) -> float:
    return clip((_TURN_ONLY_BEYOND_RAD - abs(error)) / _SPEED_RAMP_RAD, 0.0, 1.0)


def _turn(state: State, error: float, model: ControlModel) -> float:
    return model.gains.heading_p * (error - _HEADING_LEAD_S * state.yaw_rate)
