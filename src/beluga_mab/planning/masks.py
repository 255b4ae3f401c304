"""Which arms each vehicle cannot be sent to, for as long as the cause lasts."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from beluga_mab.common import topics
from beluga_mab.common.records import NOTE, Cameras, Event, Masked
from beluga_mab.common.wire import Wire
from beluga_mab.common.wording import name_arms
from beluga_mab.perception.camera_files import load_cameras
from beluga_mab.perception.coverage import Coverage
from beluga_mab.planning.feasibility import inside_geofence
from beluga_mab.planning.settings import PlannerNodeSettings

RETRY_AFTER_S = 30.0
"""Flying time before a vehicle may try an arm that it gave up. Each failure doubles it."""

Flags = NDArray[np.bool_]


class _GivenUp(NamedTuple):
    times: int
    retry_at: float
    stalled: bool


class Masks:
    """The geofence and the cameras' views bind every vehicle; each also has the arms it gave up.

    Nothing here is stored, so a resumed run starts from its own margins and cameras.
    """

    def __init__(
        self,
        wire: Wire,
        settings: PlannerNodeSettings,
        points: NDArray[np.float64],
        sequence: Sequence[int],
    ) -> None:
        self._wire, self._points = wire, points
        self._coverage = Coverage(load_cameras(settings.tracker), settings.tank)
        self._inside = inside_geofence(settings, points)
        self._seen = np.ones(len(points), bool)
        self._given_up: list[dict[int, _GivenUp]] = [{} for _ in range(settings.vehicles)]
        self._live = self._live_before = self._coverage.live
        self._surveyed = False
        self._sequence = list(sequence)
        self._published: str | None = None
        self._publish = wire.sender(topics.MASKED)
        self._publish_event = wire.sender(topics.EVENTS)
        wire.listen(topics.CAMERAS, 0, self._on_cameras)

    def _on_cameras(self, cameras: Cameras) -> None:
        self._live = cameras.live

    def survey(self) -> bool:
        """Follow the cameras, once a heartbeat. Returns whether their views have changed.

        A change counts once it has stood for a heartbeat, and the loss of all is a fault of its
        own, so cameras that go out together mask nothing on the way.
        """
        live, settled = self._live, self._live == self._live_before
        self._live_before = live
        if live and (not self._surveyed or (settled and live != self._coverage.live)):
            self._coverage.live = live
        elif self._surveyed:
            return False
        if not self._surveyed:
            self._tell("masked", ~self._inside, "left out: outside the geofence of `safety`")
        self._surveyed = True
        before, self._seen = self._seen, self._coverage.trackable(self._points)
        cameras = range(len(self._coverage.cameras))
        lost = ", ".join(topics.camera_name(n) for n in cameras if not self._coverage.live >> n & 1)
        cause = f"out of view without {lost}" if lost else "out of every camera's view"
        if (gone := before & ~self._seen)[self._sequence].any():
            cause += ", so the sequence is not flown as written"
        self._tell("masked", gone, f"left out: {cause}; see `./run coverage`")
        self._tell(NOTE, self._seen & ~before, "in view again")
        self.forget_refusals()
        return True

    def give_up(self, vehicle: int, arm: int, flown: float, *, stalled: bool) -> None:
        """Note that a vehicle stalled on its way to an arm, or found no way there."""
        earlier = self._given_up[vehicle].get(arm)
        times = earlier.times if earlier else 0
        self._given_up[vehicle][arm] = _GivenUp(
            times + 1, flown + RETRY_AFTER_S * 2**times, stalled
        )

    def reopen(self, vehicle: int, arms: Iterable[int]) -> None:
        """Note that what kept a vehicle from these arms is gone."""
        for arm in arms:
            self._given_up[vehicle].pop(arm, None)

    def set_free(self, vehicle: int) -> None:
        """Note that a snag has cleared. An arm that stalled the vehicle twice stays suspect."""
        given_up = self._given_up[vehicle].items()
        self.reopen(vehicle, [arm for arm, each in given_up if each.stalled and each.times == 1])

    def forget_refusals(self) -> None:
        """Have the vehicles look for a way again, since the views or their places have changed."""
        for vehicle, given_up in enumerate(self._given_up):
            self.reopen(vehicle, [arm for arm, each in given_up.items() if not each.stalled])

    def usable(self) -> Flags:
        """The arms inside the geofence and in view."""
        return self._inside & self._seen

    def open_to(self, vehicle: int, flown: float) -> Flags:
        """The arms that a vehicle may try now."""
        given_up = self._given_up[vehicle].items()
        return self._without([arm for arm, each in given_up if each.retry_at > flown])

    def reachable(self, vehicles: Sequence[int]) -> Flags:
        """The arms to which one of the vehicles has a way, though a snag may hold it just now."""
        refused = (
            {a for a, each in self._given_up[v].items() if not each.stalled} for v in vehicles
        )
        return self._without(set.intersection(*refused))

    def publish(self, vehicles: Sequence[int]) -> None:
        """Say which arms are left out by all of these vehicles, if that has changed."""
        out = ~self._without(set.intersection(*(set(self._given_up[v]) for v in vehicles)))
        arms = " ".join(map(str, np.flatnonzero(out).tolist()))
        if arms != self._published:
            self._published = arms
            self._publish(Masked(self._wire.stamp(), arms))

    def _without(self, arms: Iterable[int]) -> Flags:
        flags = self.usable()
        flags[list(arms)] = False
        return flags

    def _tell(self, kind: str, which: Flags, what: str) -> None:
        if arms := np.flatnonzero(which).tolist():
            text = f"{name_arms(arms)} {'is' if len(arms) == 1 else 'are'} {what}"
            self._publish_event(Event(self._wire.stamp(), -1, kind, text))
