"""Real probes, whose messages are averaged into readings."""

import math
from collections import deque
from functools import partial
from statistics import fmean

import numpy as np

from beluga_mab.common import topics
from beluga_mab.common.records import Health, Level, Place, State
from beluga_mab.common.spikes import find_wild
from beluga_mab.common.wire import Wire
from beluga_mab.sensing.probes import Reading, mean_place
from beluga_mab.sensing.settings import SensorNodeSettings

RECENT_MESSAGES = 200
"""From so many a probe's noise and resolution are judged."""


class RealProbes:
    """`Probes` that are real, one on each vehicle."""

    def __init__(self, wire: Wire, settings: SensorNodeSettings) -> None:
        self._wire, self._settings = wire, settings
        fleet = range(settings.vehicles)
        self._messages: list[list[tuple[float, Place]] | None] = [None for _ in fleet]
        self._recent = [deque[float](maxlen=RECENT_MESSAGES) for _ in fleet]
        self._places: list[Place] = [(0.0, 0.0, 0.0) for _ in fleet]
        self._heard = [-math.inf for _ in fleet]
        self.problem = ""
        if settings.follows_routes:
            for vehicle in fleet:
                wire.listen(topics.ODOMETRY, vehicle, partial(self._on_state, vehicle))

    def _on_state(self, vehicle: int, state: State) -> None:
        self._places[vehicle] = state.x, state.y, state.z

    def add(self, vehicle: int, value: float) -> None:
        """Take in one message from a vehicle's probe."""
        self._heard[vehicle] = self._wire.steady()
        if math.isfinite(value):
            self._recent[vehicle].append(value)
        if (messages := self._messages[vehicle]) is not None:
            messages.append((value, self._places[vehicle]))

    def begin(self, vehicle: int) -> None:
        """Start a new average."""
        self._messages[vehicle] = []

    def read(self, vehicle: int, waypoint: int, arm: int, stamp: float) -> Reading | None:
        """The mean of the messages since `begin` that are finite and not wild; NaN if none is."""
        if not (messages := self._messages[vehicle]):
            return None
        self._messages[vehicle] = None
        finite = [message for message in messages if math.isfinite(message[0])]
        if not finite:
            return Reading(math.nan)
        wild = find_wild([value for value, _ in finite], self._recent[vehicle])
        values, places = zip(*(finite[index] for index in np.flatnonzero(~wild)), strict=True)
        return Reading(fmean(values), int(wild.sum()), mean_place(places))

    def health(self) -> Health:
        """An error once every probe is silent, and a warning while some are."""
        now, sensor = self._wire.steady(), self._settings.sensor
        silent = [v for v, heard in enumerate(self._heard) if now - heard > sensor.timeout]
        if not silent:
            return Health("sensor", Level.OK, f"reading {sensor.topic}")
        level = Level.ERROR if len(silent) == len(self._heard) else Level.WARN
        message = self.problem or f"nothing on {', '.join(map(sensor.topic_of, silent))}"
        return Health("sensor", level, message, vehicles=tuple(silent))
