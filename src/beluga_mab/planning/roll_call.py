"""Tells identical hulls apart: each vehicle in turn is asked to make a small turn."""

from collections import Counter

from beluga_mab.planning.clocks import FlightClock
from beluga_mab.planning.readiness import Readiness
from beluga_mab.vehicle.roll_call import ROLL_CALL_SECONDS

TRIES = 3
SETTLE_S = 1.0


class RollCall:
    """Picks the vehicle to call, at the start and whenever the tracker has lost an identity.

    The vehicles in `unseen` are called too, until they have a pose: the turn swings the ends of a
    hull that lies along a blind strip into view. Calls are timed on the run's clock, as the turn
    is, since a simulation may fall behind real time.
    """

    def __init__(self, readiness: Readiness, clock: FlightClock) -> None:
        self._readiness, self._clock = readiness, clock
        self._tries: Counter[int] = Counter()
        self._now = self._since = 0.0
        self.unseen: set[int] = set()
        self.active = False
        self.calling = -1

    def update(self) -> None:
        """Move on if it is time. All motors rest before each call, so only one hull turns."""
        now = self._now = self._now + self._clock.lap()
        self.unseen &= set(self._readiness.unseen())
        unnamed = [*self._readiness.unnamed(), *self.unseen]
        self._tries = Counter({vehicle: self._tries[vehicle] for vehicle in unnamed})
        if self.calling >= 0:
            if self.calling not in unnamed or now - self._since > ROLL_CALL_SECONDS + SETTLE_S:
                self.calling, self._since = -1, now
            return
        waiting = [
            vehicle
            for vehicle in unnamed
            if self._tries[vehicle] < TRIES
            and not self._readiness.vehicle_faults(vehicle, pose=False)
        ]
        if not (waiting and (self._readiness.unidentified() or self.unseen)):
            self.active = False
        elif not self.active:
            self.active, self._since = True, now
        elif now - self._since > SETTLE_S:
            self.calling, self._since = min(waiting, key=self._tries.__getitem__), now
            self._tries[self.calling] += 1

    def cancel(self) -> None:
        """Stop calling."""
        self.active, self.calling = False, -1
