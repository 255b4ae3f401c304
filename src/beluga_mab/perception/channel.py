"""A Kalman filter for one coordinate: its value, its rate and the acceleration a model lacks.

The value may be complex, for two coordinates that share one covariance. A measurement taken `lead`
seconds after the filter's time, or before it, has H = [1, lead, lead²/2] (Bar-Shalom, "Update with
out-of-sequence measurements in tracking", 2002, with the process noise added to R).
"""

from typing import Generic, TypeVar

Number = TypeVar("Number", float, complex)

_MEMORY = 0.2  # weight of the newest innovation in their running mean
_SURPRISE = 3 * _MEMORY / (2 - _MEMORY)  # three times that mean's variance, when the model is right
_MAX_BOOST = 1000.0
_ADAPTATION, _LEAST, _MOST = 0.02, 0.4, 50.0  # rate and limits of the lasting scale on the noise


class Channel(Generic[Number]):
    """Innovations that keep one sign raise the process noise, so a wrong model costs little."""

    def __init__(
        self, value: Number, *, variance: float, rate_sd: float, noise: float, model_time: float
    ) -> None:
        self.value: Number = value
        self.rate: Number = value * 0
        self.bias: Number = value * 0
        self._model: Number = value * 0
        self._drift: Number = value * 0
        self._dimensions = 2 if isinstance(value, complex) else 1
        self._noise = noise * noise
        self._learning = model_time**-2
        self._scale = self._boost = 1.0
        self._p = variance, 0.0, 0.0, rate_sd**2, 0.0, rate_sd**2

    @property
    def variances(self) -> tuple[float, float]:
        """Of the value and of the rate."""
        return self._p[0], self._p[3]

    def predict(self, value: Number, rate: Number, dt: float) -> None:
        """Move on by `dt`, to the value and rate that the model gives plus the learnt bias."""
        half = 0.5 * dt * dt
        self._model = (rate - self.rate) / dt
        self.value = value + half * self.bias
        self.rate = rate + dt * self.bias
        pp, pv, pb, vv, vb, bb = self._p
        q = self._noise * self._boost * dt
        new_pb = pb + dt * vb + half * bb
        new_vb = vb + dt * bb
        mixed = pv + dt * vv + half * vb
        self._p = (
            pp + dt * (pv + mixed) + half * (pb + new_pb) + q * dt * dt / 3,
            mixed + dt * new_pb + q * dt / 2,
            new_pb,
            vv + dt * (vb + new_vb) + q,
            new_vb,
            bb + q * self._learning,
        )

    def at(self, lead: float) -> Number:
        """The value a short while after the filter's time, or before it."""
        return self.value + lead * (self.rate + 0.5 * lead * (self._model + self.bias))

    def correct(self, innovation: Number, variance: float, lead: float, gate: float) -> bool:
        """Take a measurement's difference from `at(lead)`, unless it lies `gate` SDs away."""
        pp, pv, pb, vv, vb, bb = self._p
        half = 0.5 * lead * lead
        p = pp + lead * pv + half * pb
        v = pv + lead * vv + half * vb
        b = pb + lead * vb + half * bb
        spread = p + lead * v + half * b + variance + self._noise * abs(lead) * half / 1.5
        scaled = innovation * (spread * self._dimensions) ** -0.5
        if abs(scaled) ** 2 * self._dimensions > gate * gate:
            return False
        kp, kv, kb = p / spread, v / spread, b / spread
        self.value += kp * innovation
        self.rate += kv * innovation
        self.bias += kb * innovation
        self._p = pp - kp * p, pv - kp * v, pb - kp * b, vv - kv * v, vb - kv * b, bb - kb * b
        self._drift += _MEMORY * (scaled - self._drift)
        surprise = abs(self._drift) ** 2 / _SURPRISE
        scale = self._scale * (1 + _ADAPTATION * (3 * surprise - 1))
        self._scale = scale = _LEAST if scale < _LEAST else _MOST if scale > _MOST else scale
        self._boost = scale if surprise < 1 else min(scale * surprise**3, _MAX_BOOST)
        return True

    def loosen(self, rate_sd: float, age: float) -> None:
        """Allow that the rate changed abruptly `age` seconds ago, as when a tether snags."""
        pp, pv, pb, vv, vb, bb = self._p
        kick = rate_sd * rate_sd
        self._p = pp + kick * age * age, pv + kick * age, pb, vv + kick, vb, bb + kick
