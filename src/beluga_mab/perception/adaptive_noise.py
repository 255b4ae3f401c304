"""Adaptive process noise: innovations that keep one sign show that the model is wrong."""

import math

_MEMORY = 0.2  # weight of the newest innovation in their running mean
_EXPECTED = 3 * _MEMORY / (2 - _MEMORY)  # three times that mean's variance, when the model is right
_MAX_BOOST = 1000.0
_ADAPTATION, _LEAST, _MOST = 0.02, 0.4, 50.0  # rate and limits of the lasting scale on the noise
_FADING = 0.3  # s in which a surprise is forgotten, if no more measurements come


class AdaptiveNoise:
    """Turns a filter's innovations into a factor on its process noise."""

    def __init__(self) -> None:
        self._drift: complex = 0.0
        self._scale = 1.0

    def add(self, innovation: complex) -> None:
        """Note an innovation, in SDs. It may be complex, for two coordinates."""
        self._drift += _MEMORY * (innovation - self._drift)
        scale = self._scale * (1 + _ADAPTATION * (3 * abs(self._drift) ** 2 / _EXPECTED - 1))
        self._scale = min(max(scale, _LEAST), _MOST)

    def boost(self, dt: float) -> float:
        """The factor on the process noise for the next `dt` seconds."""
        surprise = abs(self._drift) ** 2 / _EXPECTED
        if surprise < 1:
            return self._scale
        self._drift *= math.exp(-dt / _FADING)
        return min(self._scale * surprise**3, _MAX_BOOST)
