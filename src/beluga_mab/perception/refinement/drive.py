"""A run's records, laid out for the adjustment.

Each stretch in which a vehicle was tracked is put after the last on one clock, with a pause
between, so that a team, or a run with breaks, is one drive.
"""

from collections.abc import Iterator, Sequence
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import median_filter

from beluga_mab.common.errors import InputError
from beluga_mab.common.records import Command, Height, Sighting, State
from beluga_mab.common.tank import Tank
from beluga_mab.perception.heights import is_plausible
from beluga_mab.perception.lens import Array
from beluga_mab.vehicle.dynamics import COMMAND_LIFE, follow
from beluga_mab.vehicle.settings import Profile

STEP, SUBSTEPS = 0.1, 3
"""Seconds between the knots of the track, and the model's steps from one to the next."""
MAX_SECONDS = 600.0
"""Of a longer run, only so much is used."""

_BREAK = 3.0  # s without a sighting that end a stretch
_MARGIN = 2.0  # s of knots on either side of a stretch
_SHORTEST = 1.0  # s
_STALE = 0.3  # s from the nearest height or estimate, beyond which a sighting is of no use
_CLOCK_BACK = 0.7  # s; an older record is from a clock that was set back
_LEAST_TRAVEL = 1.0  # m


class VehicleRecords(NamedTuple):
    """What one vehicle left in a bag, its model, and how far its sightings' stamps are late."""

    sightings: Sequence[Sighting]
    heights: Sequence[Height]
    commands: Sequence[Command]
    states: Sequence[State]
    profile: Profile
    delay: float = 0.0


class Drive(NamedTuple):
    """Sightings in the order of time, and what is known at each knot. Knot k is at k·STEP."""

    sightings: np.recarray[Any, Any]  # the fields of `Sighting`
    height: Array
    guess: Array  # (knots, 3): the estimator's x, y and unwrapped yaw
    inputs: Array  # (knots, SUBSTEPS, 3): thrust, tail and vertical as they act
    model: SimpleNamespace  # each parameter of a `Profile`, at each knot
    tracked: NDArray[np.bool_]
    shortened: bool

    def of_cameras(self, cameras: Sequence[int]) -> "Drive":
        """The same drive, as only some of the cameras saw it."""
        kept: Any = self.sightings[np.isin(self.sightings.camera, cameras)]
        return self._replace(sightings=kept)


def assemble(vehicles: Sequence[VehicleRecords], tank: Tank) -> Drive:
    """The drive of these vehicles, or an error that says what the run lacks."""
    for name, missing in (
        ("sightings", "sightings; no camera saw a vehicle"),
        ("heights", "heights from the pressure sensor"),
        ("commands", "commands to the motors"),
        ("states", "estimates of a vehicle's pose"),
    ):
        if not (vehicles := [each for each in vehicles if getattr(each, name)]):
            raise InputError(f"the run has no {missing}")
    parts: list[tuple[Array, ...]] = []
    start, shortened = 0.0, False
    for vehicle in vehicles:
        for sightings, *at_knots in _stretches(vehicle, tank):
            if shortened := start > MAX_SECONDS:
                break
            sightings[:, 0] += start
            count = len(at_knots[0])
            parameters = np.tile([*vehicle.profile.model_dump().values()], (count, 1))
            parts.append((sightings, *at_knots, parameters))
            start += STEP * count
    if not parts:
        raise InputError(
            f"no vehicle was seen for {_SHORTEST:g} s while its height was known; "
            "calibrate the pressure sensor, and check that the hull is in view"
        )
    rows, height, guess, inputs, tracked, parameters = map(np.concatenate, zip(*parts, strict=True))
    travel = max(float(np.hypot(*np.ptp(part[2][:, :2], axis=0))) for part in parts)
    if travel < _LEAST_TRAVEL:
        raise InputError(
            f"the vehicle stayed within {travel:.1f} m of one place; drive it under all the cameras"
        )
    model = SimpleNamespace(**dict(zip(Profile.model_fields, parameters.T, strict=True)))
    table = np.rec.fromarrays(list(rows.T), names=",".join(Sighting._fields))
    return Drive(table, height, guess, inputs, model, tracked, shortened or start > MAX_SECONDS)


def _stretches(vehicle: VehicleRecords, tank: Tank) -> Iterator[tuple[Any, ...]]:
    """Each one's sightings, timed from its first knot, and the values at its knots."""
    sightings = _table([s for s in vehicle.sightings if min(s.position_sd, s.yaw_sd) > 0])
    heights = _table([each for each in vehicle.heights if is_plausible(each.z, tank)])
    commands = _table([(c.stamp, c.thrust, c.tail, c.vertical) for c in vehicle.commands])
    states = _table([(s.stamp, s.x, s.y, s.yaw) for s in vehicle.states])
    if not all(map(len, (sightings, heights, commands, states))):
        return
    sightings[:, 0] -= vehicle.delay
    for known in heights, states:
        stamps = sightings[:, 0]
        first, last = np.searchsorted(known[:, 0], [stamps - _STALE, stamps + _STALE])
        sightings = sightings[last > first]
    heights[:, 1], states[:, 3] = median_filter(heights[:, 1], 5), np.unwrap(states[:, 3])
    for part in np.split(sightings, np.flatnonzero(np.diff(sightings[:, 0]) > _BREAK) + 1):
        if not len(part) or np.ptp(part[:, 0]) < _SHORTEST:
            continue
        part = part[part[:, 0] <= part[0, 0] + MAX_SECONDS]
        first, last = part[[0, -1], 0]
        knots = np.arange(first - _MARGIN, last + _MARGIN, STEP)
        part[:, 0] -= knots[0]
        yield (
            part,
            np.interp(knots, *heights.T),
            np.column_stack([np.interp(knots, states[:, 0], each) for each in states.T[1:]]),
            _acting(commands, knots, vehicle.profile),
            (knots > first - _MARGIN / 4) & (knots < last + _MARGIN / 4),
        )


def _table(records: Sequence[tuple[float, ...]]) -> Array:
    """The finite records by their stamps, less those of any time that the clock ran twice."""
    rows = np.array(records or np.empty((0, 1)), float)
    rows = rows[np.isfinite(rows).all(axis=1)]
    rows = rows[rows[:, 0] > np.maximum.accumulate(rows[:, 0]) - _CLOCK_BACK]
    return np.asarray(rows[np.argsort(rows[:, 0], kind="stable")])


def _acting(commands: Array, knots: Array, profile: Profile) -> Array:
    """The inputs in each of the model's steps, behind the profile's lags."""
    dt = STEP / SUBSTEPS
    middles = (knots[:, None] + dt * (np.arange(SUBSTEPS) + 0.5)).ravel()
    held = commands[np.maximum(np.searchsorted(commands[:, 0], middles) - 1, 0)]
    alive = np.abs(middles - held[:, 0]) < COMMAND_LIFE
    wanted = held[:, 1:] * np.column_stack([alive, np.ones_like(alive), alive])
    lags = np.array([profile.motor_lag, profile.servo_lag, profile.motor_lag])
    acting: Any = wanted.copy()
    for step in range(1, len(acting)):
        acting[step] = follow(acting[step - 1], acting[step], lags, dt)  # type: ignore[arg-type]
    return np.reshape(acting, (len(knots), SUBSTEPS, 3))
