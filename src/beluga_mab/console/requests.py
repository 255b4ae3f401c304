"""What one page may ask of the search, and the driving that ends when that page goes."""

from collections.abc import Callable, Mapping
from functools import cache, partial
from typing import Any, Protocol

from pydantic import ConfigDict, ValidationError, validate_call

from beluga_mab.common import topics
from beluga_mab.common.errors import BelugaError, InputError
from beluga_mab.common.operator_socket import Reply
from beluga_mab.vehicle.settings import ControlSettings

Action = Callable[..., str | None]


class Controls(Protocol):
    """The way to the other nodes. Every method is safe in any thread."""

    def press_stop(self) -> None:
        """Send an emergency stop straight to the bridges."""

    def drive(self, vehicle: int, forward: float, turn: float, up: float) -> None:
        """Publish velocities, each as a share of the most that manual driving asks for."""

    def go_to(self, vehicle: int, x: float, y: float) -> None:
        """Publish a goal."""

    def call(self, service: str) -> Reply:
        """Call one of the planner's services, and wait for its answer."""

    def set_gain(self, vehicle: int, name: str, value: float) -> Reply:
        """Change a parameter of a controller, and wait for its answer."""


class Requests:
    """`others` are further requests by name. A replay has no `controls`."""

    def __init__(
        self, controls: Controls | None, vehicles: int, others: Mapping[str, Action]
    ) -> None:
        self._controls, self._vehicles = controls, vehicles
        self._driven: set[int] = set()
        self._checked = cache(validate_call(config=ConfigDict(allow_inf_nan=False)))
        self._at_once: dict[str, Action] = {"drive": self._drive, "go_to": self._go_to}
        self._slow = {"set_gain": self._set_gain, **others}

    def begin(self, name: str, arguments: dict[str, Any]) -> Callable[[], str | None] | None:
        """Do what must not wait. What is returned, if anything, does the rest and may block."""
        if name == "emergency_stop":
            self._live.press_stop()
        if name in ("manual", "start", "resume") and self._controls is not None:
            self._driven.update(range(self._vehicles))  # the manual phase begins by holding them
        if name in topics.SERVICES:
            return lambda: _granted(self._live.call(name))
        if name in self._slow:
            return partial(self._perform, self._slow[name], arguments)
        if name not in self._at_once:
            raise InputError(f"there is no request {name!r}")
        self._perform(self._at_once[name], arguments)
        return None

    def let_go(self) -> None:
        """Stop each vehicle that this page has put under power by hand. A search ignores that."""
        while self._driven:
            self._live.drive(self._driven.pop(), 0.0, 0.0, 0.0)

    @property
    def _live(self) -> Controls:
        if self._controls is None:
            raise BelugaError("a replay has no vehicle to control")
        return self._controls

    def _perform(self, action: Action, arguments: dict[str, Any]) -> str | None:
        try:
            checked: Action = self._checked(action)
            return checked(**arguments)
        except ValidationError as error:
            first = error.errors()[0]
            raise InputError(f"{'.'.join(map(str, first['loc']))}: {first['msg']}") from None

    def _drive(self, vehicle: int, forward: float, turn: float, up: float) -> None:
        shares = (min(max(share, -1.0), 1.0) for share in (forward, turn, up))
        self._live.drive(self._known(vehicle), *shares)
        self._driven.add(vehicle)

    def _go_to(self, vehicle: int, x: float, y: float) -> None:
        self._live.go_to(self._known(vehicle), x, y)
        self._driven.add(vehicle)

    def _set_gain(self, vehicle: int, name: str, value: float) -> str:
        ControlSettings.parse({name: value})
        return _granted(self._live.set_gain(self._known(vehicle), name, value))

    def _known(self, vehicle: int) -> int:
        if not 0 <= vehicle < self._vehicles:
            raise InputError(f"vehicle: should be from 0 to {self._vehicles - 1}")
        return vehicle


def _granted(reply: Reply) -> str:
    granted, text = reply
    if not granted:
        raise BelugaError(text)
    return text
