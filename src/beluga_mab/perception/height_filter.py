"""A Kalman filter for the height, its rate, and the acceleration that the model lacks.

A reading taken `lead` seconds after the filter's time, or before it, has H = [1, lead, lead²/2].
"""

from beluga_mab.perception.adaptive_noise import AdaptiveNoise
from beluga_mab.perception.settings import EstimatorSettings

_HEAVE_SD = 0.15  # m/s, of a climb that is unknown


class HeightFilter:
    """Starts from one reading. `value` is in metres, `rate` in m/s and `bias` in m/s²."""

    def __init__(self, z: float, settings: EstimatorSettings) -> None:
        self.value, self.rate, self.bias = z, 0.0, 0.0
        self._settings = settings
        self._model = 0.0
        self._adaptive_noise = AdaptiveNoise()
        self._p = settings.height_sd**2, 0.0, 0.0, _HEAVE_SD**2, 0.0, _HEAVE_SD**2

    @property
    def variances(self) -> tuple[float, float]:
        """Of the value and of the rate."""
        pp, _, _, vv, _, _ = self._p
        return pp, vv

    def predict(self, value: float, rate: float, dt: float) -> None:
        """Move on by `dt`, to the value and rate that the model gives plus the learnt bias."""
        half = 0.5 * dt * dt
        self._model = (rate - self.rate) / dt
        self.value = value + half * self.bias
        self.rate = rate + dt * self.bias
        pp, pv, pb, vv, vb, bb = self._p
        q = self._settings.heave_noise**2 * self._adaptive_noise.boost(dt) * dt
        new_pb = pb + dt * vb + half * bb
        new_vb = vb + dt * bb
        mixed = pv + dt * vv + half * vb
        self._p = (
            pp + dt * (pv + mixed) + half * (pb + new_pb) + q * dt * dt / 3,
            mixed + dt * new_pb + q * dt / 2,
            new_pb,
            vv + dt * (vb + new_vb) + q,
            new_vb,
            bb + q / self._settings.model_time**2,
        )

    def at(self, lead: float) -> float:
        """The height a short while after the filter's time, or before it."""
        return self.value + lead * (self.rate + 0.5 * lead * (self._model + self.bias))

    def correct(self, z: float, lead: float) -> bool:
        """Take a reading, unless it lies outside the gate."""
        settings = self._settings
        pp, pv, pb, vv, vb, bb = self._p
        half, innovation = 0.5 * lead * lead, z - self.at(lead)
        p = pp + lead * pv + half * pb
        v = pv + lead * vv + half * vb
        b = pb + lead * vb + half * bb
        spread = p + lead * v + half * b + settings.height_sd**2
        spread += settings.heave_noise**2 * abs(lead) * half / 1.5
        if abs(scaled := innovation * spread**-0.5) > settings.gate:
            return False
        kp, kv, kb = p / spread, v / spread, b / spread
        self.value += kp * innovation
        self.rate += kv * innovation
        self.bias += kb * innovation
        self._p = pp - kp * p, pv - kp * v, pb - kp * b, vv - kv * v, vb - kv * b, bb - kb * b
        self._adaptive_noise.add(scaled)
        return True

    def loosen(self, age: float) -> None:
        """Allow that the rate changed abruptly `age` seconds ago, as on touching the floor."""
        pp, pv, pb, vv, vb, bb = self._p
        kick = _HEAVE_SD**2
        self._p = pp + kick * age * age, pv + kick * age, pb, vv + kick, vb, bb + kick
