"""One vehicle's state, from sightings, heights and its own commands.

The vehicle's model predicts; a `Channel` each for position, heading and height corrects, and learns
whatever force the model lacks.
"""

import cmath
import math

from beluga_mab.common.angles import wrap
from beluga_mab.common.records import Command, Health, Height, Level, Sighting, State
from beluga_mab.common.tank import Tank
from beluga_mab.perception.channel import Channel, Number
from beluga_mab.perception.heights import is_plausible
from beluga_mab.perception.offsets import Offsets
from beluga_mab.perception.settings import EstimatorSettings
from beluga_mab.vehicle.dynamics import advance, follow
from beluga_mab.vehicle.settings import Profile

_MAX_STEP = 0.05  # seconds that the model is integrated over at once
_MAX_LEAD = 0.035  # a measurement further ahead of the filter moves the filter up to it
_CLOCK_BACK, _CLOCK_ON = 0.5, 1.0  # stamps further from the filter's time are on another clock
_FORGET = 1.0  # seconds without a measurement after which the next one starts afresh
_AGREEING = 3  # measurements in a row that prove a jump, of the clock or of the vehicle
_PERSISTENT = 0.07  # seconds that they must span, since several cameras can share one false blob
_COMMAND_LIFE = 0.5
_SPEED_SD, _TURN_SD, _HEAVE_SD = 0.3, 0.8, 0.15  # of a rate that is unknown
_DISAGREEMENT = 0.1  # RMS metres between cameras that earn a warning


class Estimator:
    """Measurements may come a little out of order; each counts at its own stamp."""

    def __init__(self, settings: EstimatorSettings, *, profile: Profile, tank: Tank) -> None:
        self._settings, self._profile, self._tank = settings, profile, tank
        self._command = Command(-math.inf)
        self._thrust = self._tail = self._vertical = 0.0
        self._bad_height: float | None = None
        self._rejected = 0
        self._restart(-math.inf)

    def _restart(self, stamp: float) -> None:
        self._time = stamp
        self._pose_stamp = self._heading_stamp = self._height_stamp = self._stray = -math.inf
        self._strays = self._misses = self._heading_misses = self._height_misses = 0
        self._missed = 0j
        self._latest: Sighting | None = None
        self._position = self._channel(0j, 1.0, 1.0, 1.0)
        self._heading = self._channel(0.0, 1.0, 1.0, 1.0)
        self._height = self._channel(self._profile.neutral_height, 1.0, 1.0, 1.0)
        self._offsets = Offsets()

    def add_command(self, command: Command) -> None:
        """Note what the motors were told, from the command's stamp on."""
        if math.isfinite(command.stamp + command.thrust + command.tail + command.vertical):
            if command.stamp - self._time < _MAX_STEP:
                self._advance(command.stamp)
            self._command = command

    def add_height(self, height: Height) -> None:
        """Take a reading of the pressure sensor. One that cannot be true is kept out."""
        stamp, z = height
        if not is_plausible(z, self._tank):
            self._bad_height = z
            return
        self._bad_height = None
        if (lead := self._admit(stamp)) is None:
            return
        settings, channel = self._settings, self._height
        variance, age = settings.height_sd**2, stamp - self._height_stamp
        if age > _FORGET or self._height_misses >= _AGREEING:
            self._height = self._channel(z, variance, _HEAVE_SD, settings.heave_noise)
            if (seen := self._latest) and age > _FORGET:  # it was placed without a height
                self._start_position(seen, _place(seen, z))
        else:
            if self._height_misses == 1:
                channel.loosen(_HEAVE_SD, max(age, 0.0))
            if not channel.correct(z - channel.at(lead), variance, lead, settings.gate):
                self._height_misses += 1
                return
        self._height_stamp = max(stamp, self._height_stamp)
        self._height_misses = 0

    def add_sighting(self, sighting: Sighting) -> None:
        """Take one camera's sighting, moved along its ray to the filter's height."""
        stamp, camera, _, _, z, _, _, yaw, position_sd, yaw_sd, _ = sighting
        usable = math.isfinite(sum(sighting)) and position_sd > 0 and yaw_sd > 0
        if not usable or (lead := self._admit(stamp)) is None:
            self._rejected += 1
            return
        known = stamp - self._height_stamp < _FORGET
        place = _place(sighting, self._height.at(lead) if known else z)
        age = stamp - self._pose_stamp
        if age < _FORGET and self._correct_position(camera, stamp, place, position_sd, lead):
            self._correct_heading(stamp, yaw, yaw_sd, lead)
        elif age >= _FORGET or (self._misses >= _AGREEING and age > _PERSISTENT):
            self._start_position(sighting, place)
            self._start_heading(stamp, yaw, yaw_sd)
        else:
            self._rejected += 1
            return
        self._misses, self._latest = 0, sighting
        self._pose_stamp = max(stamp, self._pose_stamp)

    def estimate(self, stamp: float) -> State | None:
        """The state at `stamp`, or None while the pose or the height is stale."""
        if self._pose_is_stale(stamp) or self._height_is_stale(stamp):
            return None
        self._advance(stamp)
        lead = stamp - self._time
        position, heading, height = self._position, self._heading, self._height
        place, yaw = position.at(lead), wrap(heading.at(lead))
        body = position.rate * cmath.rect(1.0, -yaw)
        place_variance, speed_variance = position.variances
        place_variance += self._offsets.variance + self._settings.calibration_sd**2
        yaw_variance, turn_variance = heading.variances
        z_variance, heave_variance = height.variances
        variance = (
            *(place_variance, place_variance, z_variance, yaw_variance),
            *(speed_variance, speed_variance, heave_variance, turn_variance),
        )
        return State(
            *(stamp, place.real, place.imag, height.at(lead), yaw),
            *(body.real, body.imag, height.rate, heading.rate, variance),
        )

    def height_health(self, stamp: float) -> Health:
        """Whether the height can be used."""
        stale = self._height_is_stale(stamp)
        if self._bad_height is not None:
            text = f"a height of {self._bad_height:g} m cannot be: calibrate the pressure sensor"
            return Health("height", Level.ERROR if stale else Level.WARN, text)
        if stale:
            return Health("height", Level.ERROR, "no height from the board: check the link")
        return Health("height", Level.OK, "ok", (("z_m", f"{self._height.value:.3f}"),))

    def pose_health(self, stamp: float) -> Health:
        """Whether position and heading can be used."""
        values = (("rejected_sightings", str(self._rejected)),)
        if self._pose_is_stale(stamp):
            text = "no fresh sighting: check the cameras, their clocks and that the hull is in view"
            return Health("pose", Level.ERROR, text, values)
        if (spread := math.sqrt(2 * self._offsets.variance)) > _DISAGREEMENT:
            text = f"the cameras disagree by {spread:.2f} m: check the water level and calibration"
            return Health("pose", Level.WARN, text, values)
        return Health("pose", Level.OK, "ok", values)

    def _pose_is_stale(self, stamp: float) -> bool:
        return not abs(stamp - self._pose_stamp) <= self._settings.pose_timeout

    def _height_is_stale(self, stamp: float) -> bool:
        return not abs(stamp - self._height_stamp) <= self._settings.height_timeout

    def _channel(
        self, value: Number, variance: float, rate_sd: float, noise: float
    ) -> Channel[Number]:
        time = self._settings.model_time
        return Channel(value, variance=variance, rate_sd=rate_sd, noise=noise, model_time=time)

    def _start_position(self, sighting: Sighting, place: complex) -> None:
        variance = sighting.position_sd**2
        self._position = self._channel(place, variance, _SPEED_SD, self._settings.speed_noise)
        self._offsets = Offsets()
        self._offsets.learn(sighting.camera, sighting.stamp, 0j, 0j)

    def _start_heading(self, stamp: float, yaw: float, sd: float) -> None:
        self._heading = self._channel(float(yaw), sd * sd, _TURN_SD, self._settings.turn_noise)
        self._heading_stamp, self._heading_misses = stamp, 0

    def _admit(self, stamp: float) -> float | None:
        """How far a measurement is ahead of the filter; None if too late or on another clock."""
        if not -_CLOCK_BACK < stamp - self._time < _CLOCK_ON:
            self._strays = self._strays + 1 if abs(stamp - self._stray) < _CLOCK_BACK else 1
            self._stray = stamp
            if not math.isfinite(stamp) or (self._strays < _AGREEING and self._time > -math.inf):
                return None
            self._restart(stamp)
        self._strays = 0
        if stamp - self._time > _MAX_LEAD:
            self._advance(stamp)
        lead = stamp - self._time
        return lead if lead > -self._settings.pose_timeout else None

    def _advance(self, stamp: float) -> None:
        position, heading, height = self._position, self._heading, self._height
        while (dt := min(stamp - self._time, _MAX_STEP)) > 1e-6:
            sent, thrust, tail, vertical, _ = self._command
            if abs(self._time - sent) > _COMMAND_LIFE:
                thrust = vertical = 0.0
            lag = self._profile.motor_lag
            self._thrust = follow(self._thrust, thrust, lag, dt)
            self._vertical = follow(self._vertical, vertical, lag, dt)
            lag = max(self._settings.servo_lag, self._profile.servo_lag)
            self._tail = follow(self._tail, tail, lag, dt)
            body = position.rate * cmath.rect(1.0, -heading.value)
            motion = (
                *(position.value.real, position.value.imag, height.value, heading.value),
                *(body.real, body.imag, height.rate, heading.rate),
            )
            x, y, z, yaw, surge, sway, heave, turn = advance(
                self._profile, motion, self._thrust, self._tail, self._vertical, dt
            )
            self._time += dt
            place = complex(x, y) + self._offsets.centre(self._time, dt)
            position.predict(place, complex(surge, sway) * cmath.rect(1.0, yaw), dt)
            heading.predict(yaw, turn, dt)
            height.predict(z, heave, dt)

    def _correct_position(
        self, camera: int, stamp: float, place: complex, sd: float, lead: float
    ) -> bool:
        """Correct the position, or count a miss. Misses in a row that agree reopen the gate."""
        position, settings = self._position, self._settings
        innovation, age = place - position.at(lead), max(stamp - self._pose_stamp, 0.0)
        offset = self._offsets.get(camera)
        if offset is None:
            joins = self._offsets.others() and abs(innovation) < settings.max_disagreement
            if joins and abs(innovation) > 3 * sd:
                self._offsets.learn(camera, stamp, innovation, 0j)
                return True
            offset = 0j
        innovation -= offset
        agrees = abs(innovation - self._missed) < 0.05 + settings.gate * sd
        if self._misses == 1 and agrees:
            position.loosen(_SPEED_SD, age)
        if position.correct(innovation, sd * sd, lead, settings.gate):
            self._offsets.learn(camera, stamp, offset, innovation)
            return True
        near = abs(innovation - self._missed) < settings.max_disagreement
        self._misses = self._misses + 1 if near else 1
        self._missed = innovation
        return False

    def _correct_heading(self, stamp: float, yaw: float, sd: float, lead: float) -> None:
        heading, age = self._heading, max(stamp - self._heading_stamp, 0.0)
        if self._heading_misses == 1:
            heading.loosen(_TURN_SD, age)
        if heading.correct(wrap(yaw - heading.at(lead)), sd * sd, lead, self._settings.gate):
            self._heading_stamp, self._heading_misses = max(stamp, self._heading_stamp), 0
        elif self._heading_misses >= _AGREEING and age > self._settings.pose_timeout:
            self._start_heading(stamp, yaw, sd)
        else:
            self._heading_misses += 1


def _place(sighting: Sighting, z: float) -> complex:
    """Where the sighting's ray is at the height `z`."""
    rise = z - sighting.z
    return complex(sighting.x + sighting.dx_dz * rise, sighting.y + sighting.dy_dz * rise)
