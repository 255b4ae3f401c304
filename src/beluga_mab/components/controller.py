"""Decides who may move a vehicle: the pilot, a person, a roll call or nobody."""

import math
from functools import partial

from beluga_mab.common import topics
from beluga_mab.common.records import (
    PLANNER_TIMEOUT_S,
    Cameras,
    Command,
    Health,
    Height,
    Level,
    Model,
    Phase,
    Sighting,
    State,
    Status,
    Waypoint,
)
from beluga_mab.common.wire import Wire
from beluga_mab.components.settings import ControllerNodeSettings
from beluga_mab.perception.camera_files import load_cameras
from beluga_mab.perception.coverage import Coverage
from beluga_mab.vehicle.pilot import Pilot
from beluga_mab.vehicle.roll_call import roll_call_command
from beluga_mab.vehicle.settings import Profile
from beluga_mab.vehicle.tether import MAX_TETHER_TURNS

POSE_TIMEOUT_S = 0.1
TWIST_TIMEOUT_S = 0.5
PROGRESS_PERIOD_S = 0.25
INTERRUPTION_S = 0.3
"""A gap in flying, on the run's clock, after which the pilot's timers and dwell start again."""

_CURES = {
    "thrust": "the thrust motor acts the wrong way: swap its two wires",
    "vertical": "the vertical motor acts the wrong way: swap its two wires",
    "tail": "the tail servo acts the wrong way: reverse its direction or its linkage",
}
_OTHER_CURE = "or change `link.reversed`, which `./run setup` finds"


class Controller:
    """Answers each estimate with a command, which is zero unless the planner says otherwise."""

    def __init__(self, wire: Wire, settings: ControllerNodeSettings, vehicle: int) -> None:
        self._wire = wire
        self._vehicle = vehicle
        self._law = settings.controller
        self._fatal = ""
        self._coverage = Coverage(
            load_cameras(settings.tracker), settings.tank, settings.field.heights
        )
        self.pilot = Pilot(
            index=vehicle,
            controller=settings.controller,
            control=settings.control,
            safety=settings.safety,
            profile=settings.model,
            tank=settings.tank,
            coverage=self._coverage,
        )
        self.pilot.set_keep_out(settings.field.keep_out)
        self._command = wire.sender(topics.COMMAND, vehicle)
        self._progress = wire.sender(topics.PROGRESS, vehicle)
        self._event = wire.sender(topics.EVENTS)
        self._status = Status(0.0, Phase.WAITING)
        self._waypoint: Waypoint | None = None
        self._twist: tuple[float, float, float] | None = None
        self._status_heard = self._twist_heard = self._commanded = -math.inf
        self._flown = self._reported = -math.inf
        self._news: tuple[object, ...] = ()
        self._called: float | None = None
        self._frame_heard, self._frame_timeout = -math.inf, settings.estimator.pose_timeout
        wire.listen(topics.STATUS, 0, self._on_status)
        wire.listen(topics.WAYPOINT, vehicle, self._on_waypoint)
        wire.listen(topics.ODOMETRY, vehicle, self._on_state)
        wire.listen(topics.POSE_LOST, vehicle, lambda loss: self._send(Command(loss.stamp)))
        wire.listen(topics.MODEL, vehicle, self._on_model)
        wire.listen(topics.CAMERAS, 0, self._on_cameras)
        for other in range(settings.vehicles):
            wire.listen(topics.SIGHTING, other, partial(self._on_sighting, other))
            if other != vehicle:
                wire.listen(topics.ODOMETRY, other, partial(self.pilot.observe, other))
                wire.listen(topics.WAYPOINT, other, partial(self.pilot.observe_waypoint, other))
        wire.listen(topics.HEIGHT, vehicle, self._on_height)
        wire.every(0.02, self._watch)
        wire.report(self._health, vehicle=vehicle)

    def drive(self, forward: float, turn: float, up: float) -> None:
        """Ask for velocities in m/s and rad/s. They hold briefly, and only in the manual phase."""
        if self._phase() == Phase.MANUAL and math.isfinite(forward + turn + up):
            self._twist = forward, turn, up
            self._twist_heard = self._wire.steady()

    def stop(self) -> None:
        """Command zero."""
        self._send(Command(self._wire.stamp()))

    def _phase(self) -> str:
        """The planner's phase, as far as it may move this vehicle."""
        alive = self._wire.steady() - self._status_heard < PLANNER_TIMEOUT_S
        return self._status.phase if alive and not self._fatal else Phase.WAITING

    def _health(self) -> list[Health]:
        if self._fatal:
            return [Health("controller", Level.ERROR, self._fatal, fatal=True)]
        turns = self.pilot.tether.twist / math.tau
        values = ("tether_turns", f"{turns:.1f}"), ("learnt", str(self.pilot.model.learnt))
        if abs(turns) > MAX_TETHER_TURNS:
            way = "clockwise" if turns > 0 else "anticlockwise"
            text = f"the tether has over {MAX_TETHER_TURNS} turns in it: turn the vehicle {way}"
            return [Health("controller", Level.WARN, text, values)]
        return [Health("controller", Level.OK, self._law, values)]

    def _on_model(self, model: Model) -> None:
        if wrong := [_CURES[name] for name in model.reversed.split() if name in _CURES]:
            self._fatal = f"{'; '.join(wrong)}, {_OTHER_CURE}; then launch again"
            self.stop()
        try:
            profile = Profile.model_validate_json(model.profile)
        except ValueError:
            self.pilot.set_model(self.pilot.model.profile, learnt=False)
        else:
            delay = model.delay if model.delay > 0 else 0.0
            self.pilot.set_model(profile, learnt=model.learnt, delay=delay)

    def _on_sighting(self, vehicle: int, sighting: Sighting) -> None:
        self._frame_heard = self._wire.steady()
        self.pilot.observe_sighting(vehicle, sighting)

    def _on_cameras(self, cameras: Cameras) -> None:
        self._frame_heard = self._wire.steady()
        if cameras.live:  # with none there is no estimate, and no arm is to blame
            self._coverage.live = cameras.live

    def _on_status(self, status: Status) -> None:
        before, self._status, self._status_heard = self._status, status, self._wire.steady()
        if (status.phase, status.calling) != (before.phase, before.calling):
            self._twist = self._called = None
            self.stop()

    def _on_waypoint(self, waypoint: Waypoint) -> None:
        self._waypoint, self._twist = waypoint, None
        self.pilot.set_waypoint(waypoint)

    def _on_state(self, state: State) -> None:
        phase = self._phase()
        self.pilot.observe(self._vehicle, state)
        if phase == Phase.MANUAL and self._twist:
            fresh = self._wire.steady() - self._twist_heard < TWIST_TIMEOUT_S
            self._send(self.pilot.drive(state, *self._twist) if fresh else Command(state.stamp))
        elif self._has_orders(phase):
            if abs(state.stamp - self._flown) > INTERRUPTION_S:
                self.pilot.halt()
            self._flown = state.stamp
            self._send(self.pilot.step(state, autonomous=phase == Phase.RUNNING))
        else:
            self._send(Command(state.stamp))
        self._report(state)

    def _has_orders(self, phase: str) -> bool:
        """A waypoint of an earlier planner's does not outlast that planner."""
        if not self._waypoint or self._waypoint.session not in ("", self._status.session):
            return False
        return phase == Phase.RUNNING or (phase == Phase.MANUAL and self._waypoint.arm < 0)

    def _on_height(self, height: Height) -> None:
        """A vehicle that is called has no pose yet, so its heights time the turn."""
        if self._phase() == Phase.IDENTIFYING and self._status.calling == self._vehicle:
            if self._called is None:
                self._called = height.stamp
            turn = roll_call_command(height.stamp, height.stamp - self._called)
            is_watched = self._wire.steady() - self._frame_heard < self._frame_timeout
            self._send(turn if is_watched else Command(height.stamp))

    def _watch(self) -> None:
        if self._wire.steady() - self._commanded > POSE_TIMEOUT_S:
            self.stop()

    def _send(self, command: Command) -> None:
        self._commanded = self._wire.steady()
        self._command(command)

    def _report(self, state: State) -> None:
        while self.pilot.events:
            self._event(self.pilot.events.pop(0))
        progress = self.pilot.progress
        news = progress.waypoint, progress.leg, progress.arrived
        if news != self._news or abs(state.stamp - self._reported) > PROGRESS_PERIOD_S:
            self._news, self._reported = news, state.stamp
            self._progress(progress._replace(stamp=state.stamp, x=state.x, y=state.y, z=state.z))
