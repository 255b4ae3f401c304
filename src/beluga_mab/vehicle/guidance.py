"""Guidance: the speed and turn rate that lead to a point."""

import math
from typing import NamedTuple

from beluga_mab.common.angles import wrap
from beluga_mab.common.records import State
from beluga_mab.vehicle.control_model import ControlModel, Demand, VelocityLimits
from beluga_mab.vehicle.dynamics import clip
from beluga_mab.vehicle.route import Point, offset
from beluga_mab.vehicle.tether import twist_cost

_LEAD = 0.25  # s by which steering anticipates the present turn
_AIM = 0.6  # m; a nearer corner is aimed through
_DRIVE_WITHIN = 1.5  # rad of heading error, beyond which the propeller only turns the vehicle
_DRIVE_RAMP = 0.8  # rad over which the speed then rises
_EITHER_WAY = 1.3  # rad of heading error, beyond which the long way round may be better
_ROOM = 30.0  # rad of extra turn that are worth 1 m/s too much speed for the wall
_BRAKE = 0.6  # extra gain on a speed that is above a falling demand
_ROOM_MARGIN = 0.8  # share of the safe speed at which the choice of side begins to count
_KEEP = 1.0  # s; a turn that is under way is worth this much of itself

_HOLD_WITHIN = 0.4  # m; a nearer point may be backed up to
_CLOSE_IN = 0.7  # share of the last distance that is covered in one latency
_BARRED = 0.05  # m/s; a lower speed limit closes that way
_SETTLED = 0.06  # m; a smaller sideways error is not worth turning for
_SLACK_USED = 0.4  # share of a target's slack that such an error may take
_LEAST_PIVOT = 0.08  # m
_SEEN = 1.3  # margin on the pivot that the present turn shows, should the profile be wrong
_NEAR_PIVOT = 0.04  # m; turning does nothing for a point that is level with the pivot
_PAST = 0.02  # m beyond a point at which the vehicle plans to stop
_LINED_UP = 0.8  # rad; with a larger error, driving on would only circle a near point
_LEAN = 2.5  # rad for each metre of sideways error, when riding on the tether
_RIDE_WITHIN = 0.15  # m of such error
_GENTLE = 0.5  # share of the heading gain that is used on station

_OUTER = 0.5  # share of the fence's radius, beyond which the next arm is likely to lie inward
_OUTWARD = 1.0  # rad off the tank's centre, beyond which an early turn pays
_CUT_WITHIN = 0.3  # m outside the arrival circle at which the arc begins
_CUT = 0.7  # share of the arrival radius by which the arc misses the arm
_CUT_ABOVE = 0.1  # m/s; a slower vehicle is manoeuvring, and not passing
_CUT_COAST = 0.65  # rad/s; a tighter arc needs all of the thrust
_STAY = 0.8  # share of the arrival radius that a vehicle may drift to while it swings
_OVERSHOOT = 0.4  # the same, past the arm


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
    run_out, slack = target.run_out, target.slack
    distance, error = _polar(state, target.point)
    aside = distance * math.sin(error)
    if distance < _HOLD_WITHIN and (run_out == 0 or abs(error) > _LINED_UP):
        return _hold(state, distance * math.cos(error), aside, slack, model, limits)
    if abs(error) > _EITHER_WAY:
        error = min(
            error,
            error - math.copysign(math.tau, error),
            key=lambda turn: _turn_cost(state, turn, model, limits) + twist_cost(twist + turn),
        )
    top, facing = model.max_speed, _facing(error)
    # Any faster, and the point would lie inside the turning circle.
    orbit = 0.8 * model.turn_rate * distance * distance / (2 * abs(aside) + 1e-9)
    ceiling = min(top, orbit, model.stopping_speed(distance + run_out + _PAST))
    rate = _turn(state, error - math.atan2(state.sway, max(state.surge, 0.2)), model)
    if top * facing < state.surge < ceiling:
        return None, rate  # braking would cost the thrust that turns the vehicle
    return _braked(state, min(ceiling, max(top * facing, state.surge))), rate


def pass_through(
    state: State, point: Point, twist: float, model: ControlModel, limits: VelocityLimits
) -> Demand:
    """Head for a corner of a route, without slowing for it."""
    east, north = offset((state.x, state.y), point)
    stretch = max(1.0, _AIM / (math.hypot(east, north) + 1e-9))
    aim = state.x + stretch * east, state.y + stretch * north
    return steer(state, Target(aim, _AIM), twist, model, limits)


def spin(state: State, point: Point, rate: float, model: ControlModel) -> Demand:
    """Turn on the spot at a rate. A near point is drawn to the pivot, so as to stay near it."""
    distance, error = _polar(state, point)
    if distance > _HOLD_WITHIN:
        return None, rate
    ahead, aside = distance * math.cos(error), distance * math.sin(error)
    return _closing(state, ahead - model.pivot - math.copysign(1, rate) * aside, model), rate


def ride(state: State, point: Point, axis: float, model: ControlModel) -> Demand | None:
    """Hold a point at about the heading `axis`, against a tether that pulls from astern.

    The bow leans towards the point, so the thrust that holds the tether also closes the error
    across the hull. None if that error has grown too large for this.
    """
    east, north = offset((state.x, state.y), point)
    across = north * math.cos(axis) - east * math.sin(axis)
    if abs(across) > _RIDE_WITHIN:
        return None
    ahead = east * math.cos(state.yaw) + north * math.sin(state.yaw)
    error = wrap(axis + _LEAN * across - state.yaw)
    return _closing(state, ahead, model), _turn(state, _GENTLE * error, model)


def cut_inward(state: State, arm: Point, fence: float, model: ControlModel) -> Demand | None:
    """Cross the arrival circle of an outer arm on an arc that already turns for the next arm."""
    radius = model.gains.arrival_radius
    distance, error = _polar(state, arm)
    if distance > radius + _CUT_WITHIN or not (side := _inward(state, arm, fence)):
        return None
    miss, aside = _CUT * radius, side * distance * math.sin(error)
    if state.surge < _CUT_ABOVE or distance * math.cos(error) <= miss or abs(aside) > 2 * miss:
        return None
    rate = 2 * state.surge * (aside + miss) / (distance * distance - miss * miss)
    return None if rate > _CUT_COAST else model.max_speed, side * rate


def swing_inward(
    state: State, arm: Point, fence: float, model: ControlModel, seconds: float
) -> Demand | None:
    """At an outer arm, turn for the next while coasting through the last `seconds` of a dwell."""
    distance, error = _polar(state, arm)
    short, aside = distance * math.cos(error) - seconds * state.surge, distance * math.sin(error)
    radius = model.gains.arrival_radius
    if short < -_OVERSHOOT * radius or math.hypot(short, aside) + model.pivot > _STAY * radius:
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
    seen = -state.sway / state.yaw_rate if abs(state.yaw_rate) > 0.3 else 0.0
    lever = ahead - max(model.pivot, _LEAST_PIVOT, _SEEN * seen)
    if limits.ahead < _BARRED:  # no way forward, so it has to come stern first
        lever = min(lever, -_LEAST_PIVOT)
    elif limits.astern > -_BARRED:
        lever = max(lever, _LEAST_PIVOT)
    error = math.atan2(aside * lever, lever * lever + _NEAR_PIVOT**2)
    error *= clip(abs(aside) / min(_SETTLED, _SLACK_USED * slack) - 1, 0.0, 1.0)
    return _closing(state, ahead, model), _turn(state, _GENTLE * error, model)


def _closing(state: State, ahead: float, model: ControlModel) -> float:
    """The surge that closes a short distance along the hull."""
    speed = min(model.stopping_speed(abs(ahead) + _PAST), _CLOSE_IN * abs(ahead) / model.latency)
    return _braked(state, math.copysign(speed, ahead))


def _turn_cost(state: State, turn: float, model: ControlModel, limits: VelocityLimits) -> float:
    too_fast = max(0.0, state.surge - _ROOM_MARGIN * model.swerving_speed(limits, turn))
    return abs(turn - _KEEP * state.yaw_rate) + _ROOM * too_fast


def _braked(state: State, speed: float) -> float:
    """Ask for less than a falling speed, which a P loop would otherwise trail."""
    return speed - _BRAKE * (state.surge - speed) if state.surge > speed > 0 else speed


def _polar(state: State, point: Point) -> tuple[float, float]:
    east, north = offset((state.x, state.y), point)
    return math.hypot(east, north), wrap(math.atan2(north, east) - state.yaw)


def _inward(state: State, arm: Point, fence: float) -> float:
    """1 or -1 for the turn, left or right, that leads inward from an outer arm; else 0."""
    x, y = arm
    angle = wrap(math.atan2(-y, -x) - state.yaw)
    worthwhile = abs(angle) > _OUTWARD and math.hypot(x, y) > _OUTER * fence
    return math.copysign(1.0, angle) if worthwhile else 0.0


def _facing(error: float) -> float:
    return clip((_DRIVE_WITHIN - abs(error)) / _DRIVE_RAMP, 0.0, 1.0)


def _turn(state: State, error: float, model: ControlModel) -> float:
    return model.gains.heading_p * (error - _LEAD * state.yaw_rate)
