"""An extended Kalman filter for a vehicle's level motion and for its cameras' errors.

The vehicle's part of the state is its pose, its velocity in the body's frame, and the accelerations
that its model lacks. Each camera adds a small rotation from its calibration, a lag behind the other
cameras, and a local offset for whatever a rotation cannot explain. Those show wherever two cameras
see the hull, or one takes over from another. A rotation that all cameras share shows only faintly.
It is allowed to be as large as the differences between them prove to be (empirical Bayes), and part
of its variance is always stated.

A sighting from a little before the filter's time counts at its own stamp (Bar-Shalom, "Update with
out-of-sequence measurements in tracking", 2002, with the process noise added to R).
"""

import cmath
import math
from collections.abc import Sequence

import numpy as np

from beluga_mab.common.angles import wrap
from beluga_mab.common.records import MOTOR_LIMIT, Sighting
from beluga_mab.perception.adaptive_noise import AdaptiveNoise
from beluga_mab.perception.camera import WATER_INDEX, Camera
from beluga_mab.perception.dead_reckoning import AT_REST, DeadReckoning
from beluga_mab.perception.lens import Array
from beluga_mab.perception.settings import EstimatorSettings
from beluga_mab.vehicle.columns import XY, Z
from beluga_mab.vehicle.dynamics import Motion

X, Y, YAW, SURGE, SWAY, RATE, SURGE_PUSH, SWAY_PUSH, RATE_PUSH = range(9)
_VEHICLE = 9
_ROLL, _PITCH, _PAN, _LAG, _EAST, _NORTH = range(6)  # of each camera, about the tank's axes
_CAMERA = 6

_MAX_STEP = 0.1  # s over which the covariance is carried at once
_SPEED_SD, _TURN_SD = 0.3, 0.8  # of a velocity that is unknown
_LARGEST_MISS = 0.7  # m
_LAG_SD = 0.05  # s
_OFFSET_PER_DEGREE = 0.007  # m, the SD of a local offset
_OFFSET_REACH = 3.0  # m of travel that renews it
_OFF_AXIS = 1.1  # a tilt moves the usual point by so much more than the one below the camera
_NEVER_LEARNT = 0.5  # share of the variance of a tilt that all cameras have in common
_CALM = 0.25  # share of the process noise that acts on an unpowered vehicle
_THRUST_NOISE = 4.0  # the same at full thrust, with a model that is wholly in doubt
_USUAL_MASS = 30.0  # kg, for which `speed_noise` is stated
_PUSH_MEMORY = 1.0  # s for which an acceleration that the model lacks is taken to last
_SURPRISE_TURN = 2.0  # rad/s² by which a turn may have changed since a late sighting


class PoseFilter:
    """`time` is on the clock of the sightings' stamps, which is `delay` ahead of the commands'.

    `doubt` is the relative error of the model's accelerations.
    """

    def __init__(
        self, settings: EstimatorSettings, reckoning: DeadReckoning, cameras: Sequence[Camera]
    ) -> None:
        self._settings, self._reckoning, self._cameras = settings, reckoning, cameras
        self.time, self.delay, self.doubt = -math.inf, 0.0, 1.0
        size = _VEHICLE + _CAMERA * len(cameras)
        self.state: Array = np.zeros(size)
        self.covariance: Array = np.zeros((size, size))
        self._transition, self._noise = np.eye(size), np.zeros(size)
        self._actuators = AT_REST
        self._speed_noise, self._turn_noise = AdaptiveNoise(), AdaptiveNoise()
        self._noises = 0.0, 0.0
        angle, offset = (
            math.radians(settings.camera_error),
            _OFFSET_PER_DEGREE * settings.camera_error,
        )
        self._camera_prior = np.diag(np.square([angle, angle, angle, _LAG_SD, offset, offset]))
        for camera in range(len(cameras)):
            self.doubt_camera(camera)
        shared = _shared_errors(cameras)
        cross = self.covariance @ shared.T
        self.covariance -= cross @ np.linalg.pinv(shared @ cross) @ cross.T
        self._shared = shared[:_LAG] / np.linalg.norm(shared[:_LAG], axis=1, keepdims=True)
        self._allowed, self._allowed_at = 0.0, -math.inf
        self._shared_tilt = _NEVER_LEARNT * angle**2 / len(cameras)
        self._shared_turn = angle**2 / float(shared[_PAN] @ shared[_PAN])
        self._camera_height = float(np.mean([camera.position[Z] for camera in cameras]))
        self._offsets = _VEHICLE + np.flatnonzero(np.arange(size - _VEHICLE) % _CAMERA >= _EAST)

    def lag(self, camera: int) -> float:
        """Seconds by which a camera's stamps are later than the mean of all cameras'."""
        return float(self.state.item(_VEHICLE + _CAMERA * camera + _LAG))

    def doubt_camera(self, camera: int) -> None:
        """Allow that a camera has moved."""
        own = _block(camera)
        self.covariance[own, own] += self._camera_prior

    def start(self, sighting: Sighting, place: complex, z: float) -> None:
        """Forget the vehicle, though not the cameras, and begin again at a sighting."""
        error, _, _ = self.camera_error(sighting.camera, place, sighting.yaw, z)
        self.time, place = sighting.stamp - self.lag(sighting.camera), place - error
        self.state[:_VEHICLE] = place.real, place.imag, sighting.yaw, *[0.0] * 6
        self.covariance[:_VEHICLE] = self.covariance[:, :_VEHICLE] = 0.0
        unknown = 1.0, 1.0, 1.0, _SPEED_SD, _SPEED_SD, _TURN_SD, _SPEED_SD, _SPEED_SD, _TURN_SD
        self.covariance[:_VEHICLE, :_VEHICLE] = np.diag(np.square(unknown))
        self._speed_noise, self._turn_noise = AdaptiveNoise(), AdaptiveNoise()
        self.correct(sighting, place + error, z)

    def loosen(self, age: float) -> None:
        """Allow that the velocity changed abruptly `age` seconds ago, as when a tether snags."""
        heading = cmath.rect(age, self.state[YAW])
        kicks = np.zeros((3, _VEHICLE))
        kicks[:, :SURGE] = (
            (heading.real, heading.imag, 0),
            (-heading.imag, heading.real, 0),
            (0, 0, age),
        )
        kicks[:, SURGE:SURGE_PUSH] = kicks[:, SURGE_PUSH:] = np.eye(3)
        kicks *= [[_SPEED_SD], [_SPEED_SD], [_TURN_SD]]
        self.covariance[:_VEHICLE, :_VEHICLE] += kicks.T @ kicks

    def motion_at(self, time: float) -> Motion:
        """The motion at a later time, by the model. The filter stays where it is."""
        motion, _ = self._run(time)
        return motion

    def variances_at(self, time: float) -> tuple[float, ...]:
        """Of x, y, yaw, surge, sway and yaw rate, at a time not long after the filter's."""
        ahead = max(time - self.time, 0.0)
        x, y, yaw, surge, sway, rate, surge_push, sway_push, rate_push = self.covariance.diagonal()[
            :_VEHICLE
        ].tolist()
        speed_noise, turn_noise = self._noises
        surge += ahead * (speed_noise + ahead * surge_push)
        sway += ahead * (speed_noise + ahead * sway_push)
        rate += ahead * (turn_noise + ahead * rate_push)
        spread = ahead * ahead * (max(surge, sway) + yaw * self.state.item(SURGE) ** 2)
        yaw += ahead * (2 * max(self.covariance.item(YAW, RATE), 0.0) + ahead * rate / 2)
        return x + spread, y + spread, yaw, surge, sway, rate

    def shared_variances(self, x: float, y: float, z: float) -> tuple[float, float]:
        """Of a coordinate and of the heading, from the errors that all cameras share."""
        shift = self._shared_tilt * (_OFF_AXIS * (self._camera_height - z)) ** 2
        return shift + self._shared_turn * (x * x + y * y) / 2, self._shared_turn

    def predict(self, time: float) -> None:
        """Move on to a later time."""
        while (dt := min(time - self.time, _MAX_STEP)) > 1e-6:
            before = self.state[:_VEHICLE].tolist()
            motion, self._actuators = self._run(self.time + dt)
            x, y, _, yaw, surge, sway, _, rate = motion
            fading = math.exp(-dt / _PUSH_MEMORY)
            pushes = (fading * push for push in before[SURGE_PUSH:])
            self.state[:_VEHICLE] = x, y, yaw, surge, sway, rate, *pushes
            self._spread(dt, complex(x - before[X], y - before[Y]), (yaw + before[YAW]) / 2, motion)
            self.time += dt

    def correct(self, sighting: Sighting, place: complex, z: float) -> tuple[bool, bool, complex]:
        """Take a sighting whose centre lies at `place`, at the height `z`.

        Returns whether its position and its heading passed the gate, and the former's innovation.
        """
        x, y, yaw, surge, sway, rate = self.state[:SURGE_PUSH].tolist()
        camera, anchor = sighting.camera, complex(sighting.anchor_ahead, sighting.anchor_left)
        lead = sighting.stamp - self.lag(camera) - self.time
        seen = place + anchor * cmath.rect(1.0, sighting.yaw)
        heading = cmath.rect(1.0, yaw + lead * rate)
        ahead = lead * cmath.rect(1.0, yaw + lead * rate / 2)
        arm = anchor * heading + ahead * complex(surge, sway)
        point = complex(x, y) + arm
        error, turn, (roll, pitch, pan, roll_turn, pitch_turn) = self.camera_error(
            camera, point, yaw, z
        )
        missed = seen - point - error
        innovation = np.array(
            [missed.real, missed.imag, wrap(sighting.yaw - yaw - lead * rate - turn)]
        )

        swing = 1j * anchor * heading
        velocity = complex(surge, sway) * heading + rate * swing
        # A sighting from before the filter's time cannot show how the velocity has changed since,
        # and would correct it the wrong way. For such a one, the velocity's error counts as noise.
        early, late = max(lead, 0.0), min(lead, 0.0)
        ahead *= lead > 0
        jacobian = np.zeros((3, len(self.state)))
        jacobian[:, :SURGE_PUSH] = (
            (1, 0, -arm.imag, ahead.real, -ahead.imag, early * swing.real),
            (0, 1, arm.real, ahead.imag, ahead.real, early * swing.imag),
            (0, 0, 1, 0, 0, early),
        )
        jacobian[:, _block(camera)] = (
            (roll.real, pitch.real, pan.real, -velocity.real, 1, 0),
            (roll.imag, pitch.imag, pan.imag, -velocity.imag, 0, 1),
            (roll_turn, pitch_turn, 1, -rate, 0, 0),
        )
        if abs(self.time - self._allowed_at) > 1.0:
            self._allow_shared_rotation(jacobian)
        surge_var, sway_var, rate_var = self.covariance.diagonal()[SURGE:SURGE_PUSH].tolist()
        turned = late**2 * rate_var + (0.5 * lead**2 * _SURPRISE_TURN) ** 2
        moved = late**2 * max(surge_var, sway_var) + turned * (abs(anchor) + 0.2) ** 2
        position_variance = sighting.position_sd**2 + moved
        cross = self.covariance @ jacobian.T
        (a, b, d), (_, c, e), (_, _, f) = (jacobian @ cross).tolist()
        a, c, f = a + position_variance, c + position_variance, f + sighting.yaw_sd**2 + turned

        # The Cholesky factor of the innovation's covariance whitens position, and then heading.
        l00 = math.sqrt(a)
        l10, l20 = b / l00, d / l00
        l11 = math.sqrt(c - l10 * l10)
        l21 = (e - l20 * l10) / l11
        l22 = math.sqrt(max(f - l20 * l20 - l21 * l21, 1e-12))
        i10 = -l10 / (l00 * l11)
        whiten = np.array(
            [
                (1 / l00, 0, 0),
                (i10, 1 / l11, 0),
                (-(l20 / l00 + l21 * i10) / l22, -l21 / (l11 * l22), 1 / l22),
            ]
        )
        white = whiten @ innovation
        east, north, twist = white.tolist()
        gate = self._settings.gate
        # A larger miss is beyond what the filter's linear view of the cameras can take in.
        if math.hypot(east, north) > gate or abs(missed) > _LARGEST_MISS:
            return False, False, missed
        rows = 3 if abs(twist) <= gate else 2
        gain = cross @ whiten[:rows].T
        self.state += gain @ white[:rows]
        self.covariance -= gain @ gain.T
        self._speed_noise.add(complex(east, north) / math.sqrt(2))
        if rows == 3:
            self._turn_noise.add(twist)
        return True, rows == 3, missed

    def camera_error(
        self, camera: int, place: complex, yaw: float, z: float
    ) -> tuple[complex, float, tuple[complex, complex, complex, float, float]]:
        """How far a camera misplaces a point, and misturns a heading, by what has been learnt.

        Then come the first's derivatives by roll, pitch and pan, and the second's by each tilt.
        """
        own = self._cameras[camera]
        x, y, height = own.position.tolist()
        depth = max(own.water_level - z, 0.0)
        away, down = place - complex(x, y), height - z - depth + depth / WATER_INDEX
        slope, along = away / down, cmath.rect(1.0, yaw)
        by_roll, by_pitch = 1j * down + slope.imag * away, -down - slope.real * away
        skew = (slope / along).imag
        roll_turn, pitch_turn = skew * along.imag, -skew * along.real
        roll, pitch, pan, _, east, north = self.state[_block(camera)].tolist()
        error = roll * by_roll + pitch * by_pitch + pan * 1j * away + complex(east, north)
        turn = roll * roll_turn + pitch * pitch_turn + pan
        return error, turn, (by_roll, by_pitch, 1j * away, roll_turn, pitch_turn)

    def _allow_shared_rotation(self, jacobian: Array) -> None:
        """Raise its variance to that of the rotations learnt, moving the pose along with it."""
        rotations = self.state[_VEHICLE:].reshape(-1, _CAMERA)[:, :_LAG]
        variance = min(float(np.mean(rotations**2)), self._camera_prior[_ROLL, _ROLL])
        if variance > self._allowed:
            directions = self._shared.copy()
            directions[:, :SURGE] = -directions @ jacobian.T
            self.covariance += (variance - self._allowed) * directions.T @ directions
        self._allowed, self._allowed_at = max(variance, self._allowed), self.time

    def _run(self, time: float) -> tuple[Motion, tuple[float, float, float]]:
        x, y, yaw, surge, sway, rate, *push = self.state[:_VEHICLE].tolist()
        motion = x, y, 0.0, yaw, surge, sway, 0.0, rate
        start, end = self.time - self.delay, time - self.delay
        return self._reckoning.run(motion, self._actuators, start, end, tuple(push))

    def _spread(self, dt: float, moved: complex, yaw: float, motion: Motion) -> None:
        """Carry the covariance over a step in which the vehicle has `moved`, heading `yaw`."""
        profile, settings = self._reckoning.profile, self._settings
        _, _, _, _, surge, sway, _, rate = map(abs, motion)
        dampings = (
            (profile.surge_damping + 2 * profile.surge_drag * surge) / profile.surge_mass,
            (profile.sway_damping + 2 * profile.sway_drag * sway) / profile.sway_mass,
            (profile.yaw_damping + 2 * profile.yaw_drag * rate) / profile.yaw_inertia,
        )
        transition, ahead = self._transition, cmath.rect(dt, yaw)
        transition[:SURGE, YAW:SURGE_PUSH] = (
            (-moved.imag, ahead.real, -ahead.imag, 0),
            (moved.real, ahead.imag, ahead.real, 0),
            (1, 0, 0, dt),
        )
        thrust, _, vertical = self._actuators
        effort = (abs(thrust) + abs(vertical) / 4) / MOTOR_LIMIT
        level = _CALM**2 + (_THRUST_NOISE * self.doubt * effort) ** 2
        lightness = _USUAL_MASS / profile.surge_mass
        speed_noise = settings.speed_noise**2 * lightness * level * self._speed_noise.boost(dt)
        turn_noise = settings.turn_noise**2 * level * self._turn_noise.boost(dt)
        self._noises = speed_noise, turn_noise
        noise, fading = self._noise, math.exp(-dt / _PUSH_MEMORY)
        for axis, each in enumerate((speed_noise, speed_noise, turn_noise)):
            velocity, push, damping = SURGE + axis, SURGE_PUSH + axis, dampings[axis]
            transition[velocity, velocity] = 1 / (1 + dt * damping)
            transition[velocity, push], transition[push, push] = dt, fading
            # Where drag is strong, so is the force behind a given change of velocity.
            noise[velocity] = each * dt * (1 + 0.3 * damping) ** 2
            noise[push] = noise[velocity] / settings.model_time**2
        renewed = min(abs(moved) / _OFFSET_REACH, 1.0)
        transition[self._offsets, self._offsets] = 1 - renewed
        noise[self._offsets] = self._camera_prior[_EAST, _EAST] * renewed * (2 - renewed)
        self.state[self._offsets] *= 1 - renewed
        covariance = transition @ self.covariance @ transition.T
        covariance.flat[:: len(noise) + 1] += noise
        self.covariance = covariance


def _block(camera: int) -> slice:
    return slice(_VEHICLE + _CAMERA * camera, _VEHICLE + _CAMERA * (camera + 1))


def _shared_errors(cameras: Sequence[Camera]) -> Array:
    """The states that shift, turn or delay all views together, as rows."""
    rows = np.zeros((4, len(cameras), _CAMERA))
    for error in _ROLL, _PITCH, _PAN, _LAG:
        rows[error, :, error] = 1.0
    places = np.array([camera.position - (0, 0, camera.water_level) for camera in cameras])
    places[:, XY] -= places[:, XY].mean(axis=0)
    rows[_PAN, :, :_PAN] = places[:, XY] / places[:, Z, None]
    return np.pad(rows.reshape(4, -1), ((0, 0), (_VEHICLE, 0)))
