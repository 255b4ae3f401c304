"""Puts every camera's stamps on the run's clock.

A frame's latency is its time of arrival less its stamp: the true delay, less the error of the
driver's clock. If all cameras show the same small latency, their stamps are believed. Otherwise
each camera's stamps are shifted so that all show the same one. What is left, the part of the delay
that no stamp can reveal, is learnt from the vehicle's motion by the estimator.
"""

from collections import deque
from statistics import median
from typing import NamedTuple

MAX_LATENCY = 1.6
"""Seconds either way, beyond which a stamp is no live camera's: 1 s of clock error, and a delay."""

_USUAL_DELAY = 0.1  # s, assumed while no stamps can be believed
_LONGEST_DELAY = 0.35  # s
_AGREEMENT = 0.06  # s between the latencies of cameras whose stamps are believed
_STEP = 0.3  # s of change in a latency, beyond which a frame is stale or its clock has been set
_REVIEW = 1.0  # s between one estimate of a latency and the next
_SETTLING, _MEMORY = 0.25, 10.0  # s of frames that give a first latency, and that are remembered


class _Arrival(NamedTuple):
    time: float
    latency: float


class _Latency:
    """One camera's latency: the lower quartile, which a busy computer hardly disturbs."""

    def __init__(self) -> None:
        self.value: float | None = None
        self._recent: deque[_Arrival] = deque()
        self._odd: list[_Arrival] = []
        self._reviewed = 0.0

    def add(self, latency: float, now: float) -> bool:
        """Note a frame, and say whether it fits. Odd ones that agree for a while start afresh."""
        if self.value is not None and abs(latency - self.value) < _STEP:
            self._odd.clear()
            self._recent.append(_Arrival(now, latency))
        else:
            if self._odd and abs(latency - self._odd[0].latency) > _STEP / 2:
                self._odd.clear()
            self._odd.append(_Arrival(now, latency))
            if abs(now - self._odd[0].time) < _SETTLING:
                return False
            self._recent, self._odd, self.value = deque(self._odd), [], None
        if self.value is None or abs(now - self._reviewed) > _REVIEW:
            while abs(now - self._recent[0].time) > _MEMORY:
                self._recent.popleft()
            self.value = sorted([each.latency for each in self._recent])[len(self._recent) // 4]
            self._reviewed = now
        return True


class CameraClocks:
    """`offsets` holds the seconds that are added to each camera's stamps."""

    def __init__(self, cameras: int) -> None:
        self.offsets = [0.0] * cameras
        self._latencies = [_Latency() for _ in range(cameras)]
        self._delay = _USUAL_DELAY

    def correct(self, camera: int, stamp: float, now: float) -> float | None:
        """The stamp, on the run's clock, of a frame that arrives `now`; None if it is no use."""
        latency = self._latencies[camera]
        before = latency.value
        if not latency.add(now - stamp, now):
            return None
        if latency.value != before:
            self._review()
        return stamp + self.offsets[camera]

    def _review(self) -> None:
        known = {c: each.value for c, each in enumerate(self._latencies) if each.value is not None}
        low, high = min(known.values()), max(known.values())
        believed = high - low < _AGREEMENT and low > -_AGREEMENT and high < _LONGEST_DELAY
        if believed and (len(known) > 1 or len(self.offsets) == 1):
            self._delay = median(known.values())
        for camera, latency in known.items():
            self.offsets[camera] = 0.0 if believed else latency - self._delay
