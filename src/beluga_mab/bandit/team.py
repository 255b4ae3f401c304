"""Several vehicles that share one search and decide as they arrive."""

from typing import get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from beluga_mab.bandit import checks
from beluga_mab.bandit.belief import Ints
from beluga_mab.bandit.search import NoArmError, Search
from beluga_mab.bandit.settings import DEFAULT_ALLOCATION, Allocation
from beluga_mab.common.errors import InputError
from beluga_mab.common.kernels import Floats


class Team:
    """Hands out the arms of `search`, counting the samples that are still under way.

    With `free` allocation any vehicle may take any arm that no other holds. With `regions` the arms
    are split evenly, and each vehicle claims the nearest unclaimed part when it first asks.
    """

    def __init__(
        self, search: Search, *, vehicles: int = 1, allocation: str = DEFAULT_ALLOCATION
    ) -> None:
        if allocation not in get_args(Allocation):
            raise InputError(f"allocation should be 'free' or 'regions', not {allocation!r}")
        if vehicles < 1:
            raise InputError(f"a team needs at least one vehicle, not {vehicles}")
        self.search = search
        self._regional = allocation == "regions"
        self._active = set(range(vehicles))
        self._held: dict[int, int] = {}
        self._reach = np.ones((vehicles, len(search.points)), bool)
        self._divide()

    def assign(
        self,
        vehicle: int,
        position: ArrayLike | None,
        allowed: ArrayLike | None = None,
        time: float | None = None,
    ) -> int | None:
        """Give the vehicle an arm in place of any that it held, or None if none is open now."""
        self.release(vehicle)
        if vehicle not in self._active:
            return None
        arms = len(self.search.points)
        open_arms = checks.per_arm("allowed", True if allowed is None else allowed, arms) != 0
        open_arms &= self._reach[vehicle]
        if self._regional:
            open_arms &= self._region(vehicle, position)
        pending = sorted(self._held.values())
        open_arms[pending] = False
        try:
            arm = self.search.ask(position=position, pending=pending, allowed=open_arms, time=time)
        except NoArmError:
            return None
        self.hold(vehicle, arm)
        return arm

    def limit(self, vehicle: int, reachable: ArrayLike) -> None:
        """Note which arms the vehicle can get to. The rest of its region is open to the others."""
        self._reach[vehicle] = checks.per_arm("reachable", reachable, len(self.search.points)) != 0

    def hold(self, vehicle: int, arm: int) -> None:
        """Note that the vehicle is on its way to sample `arm`."""
        self._held[vehicle] = arm

    def release(self, vehicle: int) -> None:
        """Note that the vehicle's sample is in, or will not come."""
        self._held.pop(vehicle, None)

    def retire(self, vehicle: int) -> None:
        """Leave the vehicle out; the others take over its arms."""
        self.release(vehicle)
        if vehicle in self._active:
            self._active.remove(vehicle)
            self._divide()

    def rejoin(self, vehicle: int) -> None:
        """Take a retired vehicle back."""
        if vehicle not in self._active:
            self._active.add(vehicle)
            self._divide()

    def _divide(self) -> None:
        points = self.search.points
        parts = len(self._active) if self._regional else 1
        self._unclaimed = split(points, np.arange(len(points)), max(parts, 1))
        self._claimed: dict[int, Ints] = {}

    def _region(self, vehicle: int, position: ArrayLike | None) -> NDArray[np.bool_]:
        points = self.search.points
        if vehicle not in self._claimed:
            place = points[0] if position is None else checks.place(position, points.shape[1])
            offsets = [points[part] - place[: points.shape[1]] for part in self._unclaimed]
            away = [(offset**2).sum(axis=1).mean() if len(offset) else np.inf for offset in offsets]
            self._claimed[vehicle] = self._unclaimed.pop(int(np.argmin(away)))
        inside = np.zeros(len(points), bool)
        inside[self._claimed[vehicle]] = True
        # A vehicle whose arms have all been given up, or are out of its policy's route, helps out.
        if not (inside & self.search.in_play & self._reach[vehicle]).any():
            return ~inside
        for other, region in self._claimed.items():
            inside[region] |= ~self._reach[other, region]
        return inside


def split(points: Floats, arms: Ints, parts: int) -> list[Ints]:
    """Cut `arms` into compact parts of equal size, by repeated cuts across the longest side.

    Cuts are vertical wherever the arms have any width, which keeps tethers apart.
    """
    if parts == 1 or not len(arms):
        return [arms] * parts
    sides = np.ptp(points[arms], axis=0)
    axis = int(np.argmax(sides[:2] if sides[:2].any() else sides))
    arms = arms[np.argsort(points[arms, axis], kind="stable")]
    cut = len(arms) * (parts // 2) // parts
    return split(points, arms[:cut], parts // 2) + split(points, arms[cut:], parts - parts // 2)
