"""One vehicle's state now, from late sightings, heights and its own commands.

The pose filter runs behind the present, at the time of the sightings. The vehicle's model, which
is learnt in flight, carries its estimate over the cameras' delay, and through places that no
camera can see.
"""

import math
from collections import Counter

from beluga_mab.common.angles import wrap
from beluga_mab.common.records import (
    MOTOR_LIMIT,
    Cameras,
    Command,
    Health,
    Height,
    Level,
    Sighting,
    State,
)
from beluga_mab.common.tank import Tank
from beluga_mab.common.topics import camera_name
from beluga_mab.perception.coverage import Coverage
from beluga_mab.perception.dead_reckoning import AT_REST, DeadReckoning
from beluga_mab.perception.height_filter import HeightFilter
from beluga_mab.perception.heights import is_plausible
from beluga_mab.perception.pose_filter import SURGE, PoseFilter, X, Y
from beluga_mab.perception.settings import EstimatorSettings
from beluga_mab.vehicle.learning.learner import ModelLearner
from beluga_mab.vehicle.settings import Profile

_MAX_LEAD = 0.02  # s; a sighting further ahead of the filter moves the filter up to it
_OLDEST = 0.7  # s; an older sighting is of no use
_LONGEST_DELAY = 0.33  # s behind their stamps; near the most that can be learnt
_CLOCK_BACK, _CLOCK_ON = 0.15, 1.0  # s; a height further from the present is on another clock
_FORGET = 1.0  # s without a height after which the next one starts afresh
_AGREEING = 3  # measurements in a row that prove a jump: of the clock, the vehicle or a camera
_PERSISTENT = 0.07  # s that they must span, since several cameras can share one false blob
_OUTVOTED = 20  # misses in a row of one camera, while others see the hull, that earn a warning
_WARN_FOR = 10.0  # s
_SHARP_HEADING = 0.06  # rad; a vaguer sighting teaches the model nothing
_LOST_HEADING = 1.0  # rad; with a larger SD the vehicle cannot be steered


class StateEstimator:
    """Sightings may come late and a little out of order; each counts at its own stamp."""

    def __init__(
        self, settings: EstimatorSettings, *, profile: Profile, tank: Tank, coverage: Coverage
    ) -> None:
        self._settings, self._tank, self._coverage = settings, tank, coverage
        profile = profile.model_copy(
            update={"servo_lag": max(settings.servo_lag, profile.servo_lag)}
        )
        self.learner = ModelLearner(profile)
        self._reckoning = DeadReckoning(profile)
        self._pose = PoseFilter(settings, self._reckoning, coverage.cameras)
        self._bad_height: float | None = None
        self._rejected = 0
        self._at_odds = 0, -math.inf
        self._restart(-math.inf)

    def _restart(self, now: float) -> None:
        self._now = self._height_time = now
        self._height: HeightFilter | None = None
        self._height_actuators = AT_REST
        self._latest: Sighting | None = None
        self._sighted = self._heading_seen = self._frame_heard = -math.inf
        self._height_heard = self._stray = -math.inf
        self._latency = 0.0
        self._strays = self._misses = self._heading_misses = self._height_misses = 0
        self._camera_misses: Counter[int] = Counter()
        self._missed = 0j
        self._reckoning.restart()
        self.learner.restart()

    def add_command(self, command: Command) -> None:
        """Note what the motors were told, from the command's stamp on."""
        motors = command.thrust, command.tail, command.vertical
        possible = all(abs(value) <= MOTOR_LIMIT for value in motors)
        if possible and abs(command.stamp - self._now) < _CLOCK_ON:
            self._reckoning.add(command)
            self.learner.add_command(command)

    def add_cameras(self, cameras: Cameras) -> None:
        """Note that frames are arriving, and from which cameras."""
        self._frame_heard, self._coverage.live = cameras.stamp, cameras.live

    def add_height(self, height: Height) -> None:
        """Take a reading of the pressure sensor. One that cannot be true is kept out."""
        stamp, z = height.stamp, height.z
        if not self._keep_time(stamp):
            return
        if not is_plausible(z, self._tank):
            self._bad_height = z
            return
        self._bad_height, age = None, stamp - self._height_heard
        if self._height is None or age > _FORGET or self._height_misses >= _AGREEING:
            self._height, self._height_time = HeightFilter(z, self._settings), stamp
            if self._latest and age > _FORGET:  # it was placed without a height
                self._pose.start(self._latest, _place(self._latest, z), z)
        else:
            self._advance_height(self._height, stamp)
            if self._height_misses == 1:
                self._height.loosen(max(age, 0.0))
            if not self._height.correct(z, stamp - self._height_time):
                self._height_misses += 1
                return
        self._height_heard, self._height_misses = max(stamp, self._height_heard), 0
        self.learner.add_height(stamp, z)

    def add_sighting(self, sighting: Sighting, now: float) -> None:
        """Take a sighting that arrives `now`, moved along its ray to the filter's height."""
        usable = math.isfinite(sum(sighting)) and min(sighting.position_sd, sighting.yaw_sd) > 0
        usable &= 0 <= sighting.camera < len(self._coverage.cameras)
        usable &= math.hypot(sighting.x, sighting.y) < 2 * self._tank.radius
        if not (usable and self._keep_time(now) and abs(now - sighting.stamp) < _OLDEST):
            self._rejected += 1
            return
        stamp, z = sighting.stamp - self._pose.lag(sighting.camera), sighting.z
        if self._height and now - self._height_heard < _FORGET:
            z = self._height.at(stamp - self._pose.delay - self._height_time)
        place = _place(sighting, z)
        if not (self._latest and self._correct(sighting, place, z, now)):
            lost = not self._latest or (
                self._misses >= _AGREEING and now - self._sighted > _PERSISTENT
            )
            if not lost or sighting.yaw_sd > _LOST_HEADING:
                self._rejected += 1
                return
            if (
                self._latest
                and self._latest.camera != sighting.camera
                and now - self._sighted < _FORGET
            ):
                self._at_odds = sighting.camera, now
            self._start(sighting, place, z, now)
        self._misses, self._latest = 0, sighting
        self._sighted = self._frame_heard = now
        self._latency = now - stamp
        error, _, _ = self._pose.camera_error(sighting.camera, place, sighting.yaw, z)
        if abs(error) > self._settings.max_disagreement:
            self._at_odds = sighting.camera, now

    def estimate(self, now: float) -> State | None:
        """The state at `now`, or None while the pose or the height is stale."""
        if not self._keep_time(now):
            return None
        learner, pose, height = self.learner, self._pose, self._height
        if learner.update(now):
            self._reckoning.profile = learner.profile
            # The stamps are believed until the motion clearly contradicts them.
            pose.delay = learner.delay if abs(learner.delay) > 1.5 * learner.delay_sd else 0.0
            pose.doubt = learner.doubt
        if self._latest:
            pose.predict(min(now + pose.delay, now - self._latency - 3 * _MAX_LEAD))
        if self._pose_problem(now) or self._height_is_stale(now) or height is None:
            return None
        self._advance_height(height, now)
        x, y, _, yaw, surge, sway, _, rate = pose.motion_at(now + pose.delay)
        x_var, y_var, yaw_var, surge_var, sway_var, rate_var = pose.variances_at(now + pose.delay)
        z_var, heave_var = height.variances
        z = height.at(now - self._height_time)
        shift, turn = pose.shared_variances(x, y, z)
        shift += self._settings.calibration_sd**2 + (learner.delay_sd * surge) ** 2
        turn += (learner.delay_sd * rate) ** 2
        variance = (
            *(x_var + shift, y_var + shift, z_var, yaw_var + turn),
            *(surge_var, sway_var, heave_var + (learner.doubt * height.rate / 4) ** 2, rate_var),
        )
        return State(now, x, y, z, wrap(yaw), surge, sway, height.rate, rate, variance)

    def height_health(self, now: float) -> Health:
        """Whether the height can be used."""
        stale = self._height_is_stale(now)
        if self._bad_height is not None:
            text = f"a height of {self._bad_height:g} m cannot be: calibrate the pressure sensor"
            return Health("height", Level.ERROR if stale else Level.WARN, text)
        if stale or self._height is None:
            return Health("height", Level.ERROR, "no height from the board: check the link")
        return Health("height", Level.OK, "ok", (("z_m", f"{self._height.value:.3f}"),))

    def pose_health(self, now: float) -> Health:
        """Whether position and heading can be used."""
        values = (("rejected_sightings", str(self._rejected)),)
        if problem := self._pose_problem(now):
            return Health("pose", Level.ERROR, problem, values)
        if self.learner.delay > _LONGEST_DELAY:
            text = "the frames are later than can be allowed for: check the drivers' buffering"
            return Health("pose", Level.WARN, text, values)
        camera, when = self._at_odds
        if abs(now - when) < _WARN_FOR:
            name = camera_name(camera)
            text = f"the other cameras disagree with {name}: check the water level and calibration"
            return Health("pose", Level.WARN, text, values)
        return Health("pose", Level.OK, "ok", values)

    def _pose_problem(self, now: float) -> str:
        """Why the pose cannot be used. An unseen hull is no problem where no camera can see it."""
        settings, pose = self._settings, self._pose
        if abs(now - self._sighted) <= settings.pose_timeout:
            return ""
        if self._latest and self._height and abs(now - self._frame_heard) <= settings.pose_timeout:
            x, y = pose.state.item(X), pose.state.item(Y)
            x_var, y_var, yaw_var, *_ = pose.variances_at(now + pose.delay)
            sd = math.sqrt(max(x_var, y_var))
            if sd > settings.max_coast_sd or yaw_var > _LOST_HEADING**2:
                return "the hull has been out of sight for too long: bring it under a camera"
            if self._coverage.gap(x, y, self._height.value) > -settings.max_disagreement - sd:
                return ""
        return "no fresh sighting: check the cameras and that the hull is in view"

    def _height_is_stale(self, now: float) -> bool:
        return not abs(now - self._height_heard) <= self._settings.height_timeout

    def _keep_time(self, now: float) -> bool:
        """Move the present on. False for a stray time; several that agree are a new clock."""
        if not -_CLOCK_BACK < now - self._now < _CLOCK_ON:
            self._strays = (
                self._strays + (now != self._stray) if abs(now - self._stray) < _CLOCK_ON else 1
            )
            self._stray = now
            if not math.isfinite(now) or (self._strays < _AGREEING and self._now > -math.inf):
                return False
            self._restart(now)
        self._now, self._strays = max(now, self._now), 0
        return True

    def _advance_height(self, height: HeightFilter, stamp: float) -> None:
        if (dt := stamp - self._height_time) > 1e-6:
            surge = float(self._pose.state.item(SURGE))
            motion = 0.0, 0.0, height.value, 0.0, surge, 0.0, height.rate, 0.0
            (_, _, z, *_, heave, _), self._height_actuators = self._reckoning.run(
                motion, self._height_actuators, self._height_time, stamp
            )
            height.predict(z, heave, dt)
            self._height_time = stamp

    def _start(self, sighting: Sighting, place: complex, z: float, now: float) -> None:
        self._pose.start(sighting, place, z)
        self._heading_seen, self._heading_misses = now, 0
        self._camera_misses.clear()

    def _correct(self, sighting: Sighting, place: complex, z: float, now: float) -> bool:
        """Correct the pose, or count a miss. Misses that agree open the gate, step by step."""
        pose, camera, settings = self._pose, sighting.camera, self._settings
        stamp = sighting.stamp - pose.lag(camera)
        if stamp - pose.time > _MAX_LEAD:
            pose.predict(stamp)
        placed, turned, missed = pose.correct(sighting, place, z)
        agrees = abs(missed - self._missed) < 0.05 + settings.gate * sighting.position_sd
        slight = abs(missed) < settings.max_disagreement
        if not placed and slight and self._misses == 1 and agrees:
            pose.loosen(min(now - self._sighted, _FORGET))
            placed, turned, missed = pose.correct(sighting, place, z)
        if not placed:
            near = abs(missed - self._missed) < settings.max_disagreement
            self._misses, self._missed = self._misses + 1 if near else 1, missed
            self._camera_misses[camera] += 1
            whole = not sighting.anchor_ahead  # a mere part may be clutter at the frame's edge
            if whole and self._camera_misses[camera] > _OUTVOTED and now - self._sighted < _FORGET:
                self._at_odds = camera, now
            if whole and slight and self._camera_misses[camera] % (2 * _AGREEING) == 0:
                pose.doubt_camera(camera)
            return False
        self._camera_misses[camera] = 0
        if turned:
            self._heading_seen, self._heading_misses = now, 0
            if sighting.yaw_sd < _SHARP_HEADING:
                self.learner.add_pose(camera, stamp, place.real, place.imag, sighting.yaw)
            return True
        self._heading_misses += 1
        if self._heading_misses == 2:
            pose.loosen(min(now - self._heading_seen, _FORGET))
        elif self._heading_misses > _AGREEING and now - self._heading_seen > settings.pose_timeout:
            self._start(sighting, place, z, now)
        return True


def _place(sighting: Sighting, z: float) -> complex:
    """Where the sighting's ray is at the height `z`."""
    rise = z - sighting.z
    return complex(sighting.x + sighting.dx_dz * rise, sighting.y + sighting.dy_dz * rise)
