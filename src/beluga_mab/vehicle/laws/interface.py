"""What a control law is given, and what it gives back."""

from typing import NamedTuple, Protocol

from beluga_mab.common.records import Command, State
from beluga_mab.vehicle.checkers import Headway
from beluga_mab.vehicle.control_model import ControlModel
from beluga_mab.vehicle.safety_filter import Effort


class Setpoint(NamedTuple):
    """The point to head for, and the velocities that guidance proposes. A law may follow either."""

    x: float
    y: float
    z: float
    speed: float | None  # m/s along the hull, or None to coast
    turn_rate: float  # rad/s, anticlockwise


class ControlContext(NamedTuple):
    """What else a law may need in a step."""

    dt: float  # s since the last step
    model: ControlModel  # the latest gains, and the latest profile that has been learnt
    obeyed: bool  # whether the safety filter left the last force along the hull as it was


class ControlLaw(Protocol):
    """A subclass is made with no arguments, and need only define `step`."""

    counts_height: bool = True
    """Whether the vehicle must be at a waypoint's height to have arrived."""

    def step(self, state: State, setpoint: Setpoint, context: ControlContext) -> Command | Effort:
        """The motors' commands, or the forces wanted. The safety filter limits either."""

    def reset(self) -> None:
        """Start on a new waypoint."""
        return

    def note_headway(self, headway: Headway) -> None:
        """Hear whether the vehicle is getting nearer or has stalled."""
        return
