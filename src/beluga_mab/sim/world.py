"""The true motion of the vehicles in the tank."""

import math
from collections.abc import Sequence
from types import SimpleNamespace

import numpy as np

from beluga_mab.common.angles import wrap
from beluga_mab.common.records import MOTOR_LIMIT, Command, State
from beluga_mab.common.tank import Tank
from beluga_mab.link.wiring import reverse
from beluga_mab.sim.world_settings import WorldSettings
from beluga_mab.vehicle.dynamics import Motion, advance, clip, follow
from beluga_mab.vehicle.route import Circle, nearest_free, offset
from beluga_mab.vehicle.settings import Profile

_MAX_STEP = 0.04  # s
_DRAUGHT = 0.05  # m below the surface at which a floating vehicle's height stops
_CLEAR_OF_WALL = 0.02  # m; a hull that slides along the wall is one contact
_ARMS_REACH = 1.0  # m above the surface to which a person can lift a vehicle
_LEASH = 0.1  # m of movement left to a snagged vehicle
_LEASH_STIFFNESS = 200.0  # N/m
_FRICTION_RANGE = (0.5, 1.5)  # of the usual pull, drawn afresh for each metre of dragging


class _Body:
    """One vehicle, with the point on the floor from which its tether rises."""

    def __init__(self, state: State) -> None:
        self.motion: Motion = state.motion
        self.command = Command(state.stamp)
        self.thrust = self.servo = self.vertical = 0.0
        self.foot = state.x, state.y
        self.friction = 1.0
        self.dragged = 0.0
        self.snag_point = state.position
        self.snag_left = 0.0
        self.touching = False
        self.held = False


class World:
    """Vehicles that obey `dynamics.advance`, on tethers, between wall, floor and surface.

    One vehicle starts at the centre, and several evenly round a circle of half the tank's radius,
    unless `start_places` lists them. One whose place is in a `keep_out` zone, or at the wall,
    starts at the nearest place that is not.
    """

    def __init__(
        self,
        settings: WorldSettings,
        *,
        profile: Profile,
        tank: Tank,
        vehicles: int,
        rng: np.random.Generator,
        keep_out: Sequence[Circle] = (),
    ) -> None:
        self.time = 0.0
        self.contacts = 0
        self._settings = settings
        self._rng = rng
        self.model = _perturbed(profile, settings)
        self._reach = tank.radius - settings.hull_radius
        self._ceiling = tank.water_level - _DRAUGHT
        self._highest_hold = tank.water_level + _ARMS_REACH
        height = clip(settings.start_height, settings.floor_height, self._ceiling)
        ring = 0.0 if vehicles == 1 else tank.radius / 2
        self._starts: list[State] = []
        taken = [(x, y, radius + settings.hull_radius) for x, y, radius in keep_out]
        for index in range(vehicles):
            bearing = math.pi / 4 + math.tau * index / vehicles
            place = ring * math.cos(bearing), ring * math.sin(bearing)
            if index < len(settings.start_places):
                place = settings.start_places[index]
            x, y = nearest_free(place, taken, self._reach - settings.hull_radius / 2) or place
            taken.append((x, y, 2.5 * settings.hull_radius))
            self._starts.append(State(0.0, x, y, height, rng.uniform(-math.pi, math.pi)))
        self._bodies = list(map(_Body, self._starts))

    def state(self, vehicle: int) -> State:
        """A vehicle's true state now."""
        return State(self.time, *self._bodies[vehicle].motion)

    def place(self, vehicle: int, state: State) -> None:
        """Put a vehicle somewhere, with its motors off and its tether slack."""
        self._bodies[vehicle] = _Body(state)

    def hold(self, vehicle: int, height: float) -> None:
        """Hold a vehicle still at a height, from the floor to an arm's reach above the water.

        NaN puts it at rest at its starting place, and lets go.
        """
        if math.isnan(height):
            self.place(vehicle, self._starts[vehicle])
            return
        now = self.state(vehicle)
        z = clip(height, self._settings.floor_height, self._highest_hold)
        self.place(vehicle, State(self.time, now.x, now.y, z, now.yaw))
        self._bodies[vehicle].held = True

    def apply(self, vehicle: int, command: Command) -> None:
        """Set a vehicle's motors until the next command."""
        self._bodies[vehicle].command = reverse(command, self._settings.reversed)

    def snag(self, vehicle: int, seconds: float) -> None:
        """Hold a vehicle by its tether where it is. It can still turn."""
        body = self._bodies[vehicle]
        body.snag_point, body.snag_left = self.state(vehicle).position, max(body.snag_left, seconds)

    def step(self, dt: float) -> None:
        """Let `dt` seconds pass."""
        parts = math.ceil(dt / _MAX_STEP)
        for _ in range(parts):
            for body in self._bodies:
                if not body.held:
                    self._move(body, dt / parts)
        self.time += dt

    def _move(self, body: _Body, dt: float) -> None:
        settings, command = self._settings, body.command
        tail = clip(command.tail, -math.pi / 2, math.pi / 2)
        body.servo = follow(body.servo, tail, self.model.servo_lag, dt)
        lag = self.model.motor_lag
        body.thrust = follow(body.thrust, clip(command.thrust, -MOTOR_LIMIT, MOTOR_LIMIT), lag, dt)
        vertical = clip(command.vertical, -MOTOR_LIMIT, MOTOR_LIMIT)
        body.vertical = follow(body.vertical, vertical, lag, dt)
        x, y, z, yaw, surge, sway, heave, rate = advance(
            self.model,
            body.motion,
            body.thrust,
            body.servo,
            body.vertical,
            dt,
            pull=self._pull(body, dt),
        )
        if not settings.floor_height <= z <= self._ceiling:
            z, heave = clip(z, settings.floor_height, self._ceiling), 0.0
        radius = math.hypot(x, y)
        if radius > self._reach:
            self.contacts += not body.touching
            body.touching = True
            x, y = x * self._reach / radius, y * self._reach / radius
            normal = math.atan2(y, x) - yaw
            outward = max(0.0, surge * math.cos(normal) + sway * math.sin(normal))
            surge, sway = surge - outward * math.cos(normal), sway - outward * math.sin(normal)
        elif radius < self._reach - _CLEAR_OF_WALL:
            body.touching = False
        body.motion = x, y, z, wrap(yaw), surge, sway, heave, rate

    def _pull(self, body: _Body, dt: float) -> tuple[float, float, float]:
        """The tether hangs as a spring from its foot, which slides once the slack is used up."""
        settings = self._settings
        x, y, z, *_ = body.motion
        if body.snag_left > 0:
            body.snag_left -= dt
            snag_x, snag_y, snag_z = body.snag_point
            dx, dy, dz = snag_x - x, snag_y - y, snag_z - z
            tension = _LEASH_STIFFNESS * (1 - _LEASH / max(_LEASH, math.hypot(dx, dy, dz)))
            return tension * dx, tension * dy, tension * dz + settings.buoyancy
        dx, dy = offset((x, y), body.foot)
        span = math.hypot(dx, dy)
        if span > settings.tether_slack:
            dx, dy = dx * settings.tether_slack / span, dy * settings.tether_slack / span
            body.foot = x + dx, y + dy
            body.dragged += span - settings.tether_slack
            if body.dragged > 1.0:
                body.dragged, body.friction = 0.0, self._rng.uniform(*_FRICTION_RANGE)
        stiffness = body.friction * settings.tether_pull / settings.tether_slack
        return stiffness * dx, stiffness * dy, settings.buoyancy


def _perturbed(profile: Profile, settings: WorldSettings) -> SimpleNamespace:
    values = profile.model_dump()
    for name in values:
        if name.endswith(("_mass", "_inertia")):
            values[name] *= settings.mass_factor
        elif name.endswith(("_drag", "_damping")):
            values[name] *= settings.drag_factor
        elif name.startswith("spin_"):
            values[name] *= settings.spin_factor
    values["servo_lag"] = max(profile.servo_lag, settings.servo_lag)
    values["reverse_efficiency"] *= settings.reverse_efficiency
    values["tail_misalignment"] += settings.tail_misalignment
    return SimpleNamespace(**values)
