"""The values that the parts of a search pass to each other. msg/ has their ROS forms.

Stamps are seconds on the run's clock. Positions are metres in the tank's frame.
"""

from enum import IntEnum, StrEnum
from typing import NamedTuple

MOTOR_LIMIT = 255.0
"""Largest motor command, in counts."""

RATE = 30.0
"""Control steps a second."""


Place = tuple[float, float, float]


class Command(NamedTuple):
    """Thrust and vertical in counts (forward, up); tail in radians (positive turns clockwise)."""

    stamp: float
    thrust: float = 0.0
    tail: float = 0.0
    vertical: float = 0.0
    session: str = ""


class Height(NamedTuple):
    """The board's reading of height above the floor, unchecked."""

    stamp: float
    z: float


class Sighting(NamedTuple):
    """One camera's view of one vehicle, worked out for the height `z`.

    At another height h the position is (x + dx_dz·(h - z), y + dy_dz·(h - z)).
    `position_sd` is that of the anchor, a point so many metres ahead and left of the centre. Where
    the camera sees only one end of the hull, that end is known well, and the centre only by `yaw`.
    """

    stamp: float
    camera: int
    x: float
    y: float
    z: float
    dx_dz: float
    dy_dz: float
    yaw: float
    position_sd: float
    yaw_sd: float
    anchor_ahead: float = 0.0
    anchor_left: float = 0.0


class Cameras(NamedTuple):
    """The tracker's heartbeat. Bit n of `live` is set unless camera n is lost."""

    stamp: float
    live: int
    session: str = ""


class PoseLost(NamedTuple):
    """The estimator's word that it has no pose, until its next estimate."""

    stamp: float
    session: str = ""


class Model(NamedTuple):
    """What has been learnt in flight about one vehicle.

    `profile` is a `vehicle.settings.Profile` as JSON. It is `learnt` once thrust, braking and
    turning are known well enough to fly at full speed. The sightings' stamps follow the exposures
    by `delay` seconds. `reversed` names, with spaces between, what acts the wrong way.
    """

    stamp: float
    profile: str
    learnt: bool = False
    delay: float = 0.0
    delay_sd: float = 0.0
    reversed: str = ""
    session: str = ""


class State(NamedTuple):
    """A vehicle's pose and its velocity in the body's frame: true, or estimated.

    `variance` has one entry for each of the eight values, in their order.
    """

    stamp: float
    x: float
    y: float
    z: float
    yaw: float
    surge: float = 0.0
    sway: float = 0.0
    heave: float = 0.0
    yaw_rate: float = 0.0
    variance: tuple[float, ...] = (0.0,) * 8

    @property
    def position(self) -> Place:
        """x, y and z."""
        return self.x, self.y, self.z

    @property
    def motion(self) -> tuple[float, float, float, float, float, float, float, float]:
        """The eight values."""
        return self.x, self.y, self.z, self.yaw, self.surge, self.sway, self.heave, self.yaw_rate

    @property
    def x_variance(self) -> float:
        """The first entry of `variance`."""
        return self.variance[0]


class Waypoint(NamedTuple):
    """A place to hold for `dwell` seconds. Ids rise from 1; an arm of -1 means no sample."""

    stamp: float
    id: int
    arm: int
    x: float
    y: float
    z: float
    dwell: float = 0.0
    session: str = ""

    @property
    def key(self) -> tuple[str, int]:
        """What tells it from any other. A planner that is started by hand counts from 1 again."""
        return self.session, self.id


class Leg(StrEnum):
    """How far a vehicle has got with its waypoint."""

    IDLE = "idle"
    FLYING = "flying"
    DWELLING = "dwelling"
    DONE = "done"
    UNREACHABLE = "unreachable"  # stalled on every try, or outside the geofence
    BLOCKED = "blocked"  # other vehicles are in the way; the arm itself may be fine


class Progress(NamedTuple):
    """A pilot's report on a waypoint. `arrived` is when the dwell began."""

    stamp: float
    waypoint: int
    leg: str
    arrived: float
    x: float
    y: float
    z: float
    detail: str = ""
    session: str = ""


class Sample(NamedTuple):
    """A reading of the field from `arrived` to `stamp`. One taken in `passing` is not a step.

    One taken `en_route` has the mean place x, y, z, and the nearest arm; any other is at its arm.
    `flown` is its end on the search's own clock, and `wild` counts messages that were left out.
    """

    stamp: float
    vehicle: int
    waypoint: int
    arm: int
    value: float
    arrived: float
    passing: bool = False
    session: str = ""
    en_route: bool = False
    x: float = 0.0
    y: float = 0.0
    z: float = 0.0
    flown: float = 0.0
    wild: int = 0

    @property
    def place(self) -> Place | None:
        """Where it was taken, if not at its arm."""
        return (self.x, self.y, self.z) if self.en_route else None

    @property
    def key(self) -> "SampleKey":
        """What tells a sample from every other of its run, however often it is repeated."""
        return self.vehicle, self.waypoint, self.arm, self.passing, self.arrived


SampleKey = tuple[int, int, int, bool, float]


class Phase(StrEnum):
    """Where a search stands. The last three are outcomes."""

    WAITING = "waiting"
    IDENTIFYING = "identifying"
    RUNNING = "running"
    PAUSED = "paused"
    MANUAL = "manual"
    EMERGENCY = "emergency"
    COMPLETED = "completed"
    STOPPED = "stopped"
    FAILED = "failed"


OUTCOMES = (Phase.COMPLETED, Phase.STOPPED, Phase.FAILED)
MOVING = (Phase.IDENTIFYING, Phase.RUNNING, Phase.MANUAL)

PLANNER_TIMEOUT_S = 0.7
"""How long a status lets the vehicles move."""


class Status(NamedTuple):
    """The planner's heartbeat. `calling` is the vehicle that a roll call asks to move, or -1."""

    stamp: float
    phase: str
    reason: str = ""
    step: int = 0
    steps: int = 0
    calling: int = -1
    wall_s: float = 0.0
    session: str = ""


class Arms(NamedTuple):
    """Where the arms are and, for a virtual field, their true values; else `value` is empty.

    A field that changes has `later_value` from the stamp `changes_at` on.
    """

    stamp: float
    x: tuple[float, ...]
    y: tuple[float, ...]
    z: tuple[float, ...]
    value: tuple[float, ...] = ()
    minimise: bool = False
    later_value: tuple[float, ...] = ()
    changes_at: float = 0.0

    def has_changed(self, stamp: float) -> bool:
        """Whether the later field holds at this time."""
        return bool(self.later_value) and stamp >= self.changes_at

    def value_at(self, stamp: float) -> tuple[float, ...]:
        """The true values at this time."""
        return self.later_value if self.has_changed(stamp) else self.value


class Belief(NamedTuple):
    """The map after `step` samples, in the field's units, and the answer that it gives.

    `length_scale` is in metres, and 0 for a policy without correlation. `warnings` has a line
    for each thing that is now believed to be wrong with the probe or the field.
    """

    stamp: float
    step: int
    best: int
    probability: float
    length_scale: float
    mean: tuple[float, ...]
    sd: tuple[float, ...]
    warnings: str = ""


class Masked(NamedTuple):
    """The arms that no working vehicle can be sent to: their numbers, with spaces between."""

    stamp: float
    arms: str
    session: str = ""


NOTE = "note"
"""The kind of an event that is no sign of trouble."""


class Event(NamedTuple):
    """Something that a user should find in the report. `vehicle` is -1 for the whole search."""

    stamp: float
    vehicle: int
    kind: str
    text: str


class Parameters(NamedTuple):
    """All of one node's parameters, as a JSON object by the keys of the configuration."""

    stamp: float
    node: str
    values: str
    session: str = ""


class Level(IntEnum):
    """Severity, numbered as in diagnostic_msgs."""

    OK = 0
    WARN = 1
    ERROR = 2


class Health(NamedTuple):
    """How one part is doing, as Heartbeat.msg describes it. `values` are for people alone."""

    name: str
    level: Level
    message: str
    values: tuple[tuple[str, str], ...] = ()
    fatal: bool = False
    vehicles: tuple[int, ...] = ()
    unidentified: int = 0
