"""A virtual probe that lags, drifts, rounds and glitches, as real ones do."""

import math
from collections.abc import Sequence

import numpy as np

from beluga_mab.common.kernels import Floats
from beluga_mab.sim.probe_settings import ProbeSettings

ERROR_CODES = (0.0, 85.0, -127.0)
"""What a DS18B20 thermometer reports on a bad line, after a reset and when it is unplugged."""

SPIKE_SPANS = (2.0, 50.0)
"""How far a wild reading lies from the field's middle, in spans of the ordinary readings."""


class VirtualProbe:
    """One probe, carried through a field whose values at the arms are `values`.

    Tell it the field along its path with `advance`, open a reading with `begin` and close it with
    `read`. `noise_sd` is the noise of a reading that lasts `dwell` seconds, or 1 s if `dwell` is 0.

        probe.advance(0.0, field(start))    # it starts settled
        probe.advance(4.0, field(arm))      # a straight leg, in as many pieces as the field needs
        probe.begin()
        probe.advance(5.0, field(arm))      # the dwell
        reading = probe.read(rng)
    """

    def __init__(
        self,
        settings: ProbeSettings,
        values: Sequence[float] | Floats,
        *,
        noise_sd: float,
        dwell: float,
    ) -> None:
        self._settings, self._noise_sd, self._dwell = settings, noise_sd, dwell or 1.0
        low, high = float(np.min(values)), float(np.max(values))
        self._middle = (low + high) / 2
        self._span = high - low + 4 * noise_sd + settings.probe_step or 1.0
        self._time: float | None = None
        self._field = self._sensed = 0.0
        self._integral = self._duration = 0.0

    @property
    def is_wet(self) -> bool:
        """Whether it has been in the field yet."""
        return self._time is not None

    def advance(self, time: float, value: float) -> None:
        """The field at the probe has gone in a straight line to `value`, at `time`.

        The lag is integrated exactly. The drift is counted from a time of 0.
        """
        if self._time is None:
            self._time, self._field, self._sensed = time, value, value
        seconds, lag = max(time - self._time, 0.0), self._settings.probe_lag
        sensed = self._sensed if lag else value
        if lag and seconds:
            caught_up = -math.expm1(-seconds / lag)
            sensed += (self._field - sensed) * caught_up
            sensed += (value - self._field) * (1 - caught_up * lag / seconds)
        self._integral += seconds * (self._field + value) / 2 - lag * (sensed - self._sensed)
        self._duration += seconds
        self._time, self._field, self._sensed = time, value, sensed

    def begin(self) -> None:
        """Start a new average."""
        self._integral = self._duration = 0.0

    def read(self, rng: np.random.Generator) -> float:
        """The average since `begin`. One of no duration is the present value, with `noise_sd`."""
        settings, duration = self._settings, self._duration
        value = self._integral / duration if duration else self._sensed
        value += settings.probe_drift * ((self._time or 0.0) - duration / 2)
        noise_sd = self._noise_sd * math.sqrt(self._dwell / (duration or self._dwell))
        value += noise_sd * rng.standard_normal()
        if settings.probe_glitches and rng.random() < settings.probe_glitches:
            return self._wild(rng)
        return value - math.remainder(value, settings.probe_step) if settings.probe_step else value

    def _wild(self, rng: np.random.Generator) -> float:
        """Half are error codes, where those are wild for this field. The rest are spikes."""
        least, most = (spans * self._span for spans in SPIKE_SPANS)
        codes = [code for code in ERROR_CODES if abs(code - self._middle) >= least]
        if codes and rng.random() < 0.5:
            return codes[rng.integers(len(codes))]
        size = least * math.pow(most / least, rng.random())
        return self._middle + (size if rng.random() < 0.5 else -size)
