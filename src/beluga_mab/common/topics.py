"""Every topic of the graph, as data: nodes, the recorder, bags and the docs all read this table."""

import builtins
from typing import Literal, NamedTuple

from beluga_mab.common import records

Qos = Literal["stream", "latched", "history", "camera", "heartbeat", "button"]


class Topic(NamedTuple):
    """A topic. `pattern` is relative to the search's namespace unless it starts with a slash."""

    pattern: str
    type: str
    qos: Qos
    record: builtins.type | None
    meaning: str
    recorded: bool = True
    sign_of_life: bool = False
    """Whether it is repeated to show that its sender lives, so that only a fresh message counts."""

    def name(self, index: int = 0) -> str:
        """The name for one vehicle or camera, counted from 0."""
        return self.pattern.format(vehicle=vehicle_name(index), camera=camera_name(index))


def vehicle_name(index: int) -> str:
    """A vehicle's namespace."""
    return f"beluga{index + 1}"


def camera_name(index: int) -> str:
    """A camera's namespace."""
    return f"camera{index + 1}"


MAP_FRAME = "map"


def body_frame(index: int) -> str:
    """A vehicle's tf frame."""
    return f"{vehicle_name(index)}/base_link"


def camera_frame(index: int) -> str:
    """A camera's optical tf frame."""
    return f"{camera_name(index)}_optical"


def _own(pattern: str, record: type, qos: Qos, meaning: str, recorded: bool = True) -> Topic:
    return Topic(pattern, f"beluga_mab/msg/{record.__name__}", qos, record, meaning, recorded)


_ODOMETRY = "nav_msgs/msg/Odometry"
_MARKERS = "visualization_msgs/msg/MarkerArray"

CONFIG = Topic("config", "std_msgs/msg/String", "latched", str, "The resolved config.yaml")
ARMS = _own("arms", records.Arms, "latched", "Arms, and the true field where it is known")
SOURCE = Topic("source", "std_msgs/msg/String", "latched", str, "The field's own places, as JSON")
STATUS = Topic(
    "status",
    "beluga_mab/msg/Status",
    "latched",
    records.Status,
    "The planner's phase and heartbeat",
    sign_of_life=True,
)
BELIEF = _own("belief", records.Belief, "latched", "The map and the answer so far")
MASKED = _own("masked", records.Masked, "latched", "Arms that are left out just now")
SAMPLES = _own("samples", records.Sample, "history", "Samples that are safely on disk")
EVENTS = _own("events", records.Event, "history", "Stalls, faults and changes of phase")
PARAMETERS = _own("parameters", records.Parameters, "history", "Each node's, and each change")
HEARTBEAT = Topic(
    "heartbeat",
    "beluga_mab/msg/Heartbeat",
    "heartbeat",
    None,
    "Health, for the planner",
    recorded=False,
    sign_of_life=True,
)
WAYPOINT = _own("{vehicle}/waypoint", records.Waypoint, "latched", "Where to go next")
PROGRESS = _own("{vehicle}/progress", records.Progress, "latched", "Arrivals and stalls")
READING = _own("{vehicle}/reading", records.Sample, "latched", "The sensor's latest reading")
SIGHTING = _own("{vehicle}/sighting", records.Sighting, "stream", "One camera's view of a vehicle")
CAMERAS = _own("cameras", records.Cameras, "stream", "Which cameras are sending frames")
MODEL = _own("{vehicle}/model", records.Model, "latched", "The vehicle's model, as learnt so far")
COMMAND = _own("{vehicle}/command", records.Command, "stream", "Motor and tail command")
HEIGHT = _own("{vehicle}/height", records.Height, "stream", "Height from the pressure sensor")
ODOMETRY = Topic("{vehicle}/odometry", _ODOMETRY, "stream", records.State, "The estimate")
POSE_LOST = _own("{vehicle}/pose_lost", records.PoseLost, "stream", "The estimate has ended", False)
TRUTH = Topic("{vehicle}/truth", _ODOMETRY, "stream", records.State, "True state, in simulation")
MOTORS = Topic(
    "{vehicle}/motors",
    COMMAND.type,
    "stream",
    records.Command,
    "What the simulated board gives the motors",
    False,
)
TWIST = Topic(
    "{vehicle}/cmd_vel", "geometry_msgs/msg/Twist", "stream", None, "Manual driving", False
)
GOAL = Topic(
    "{vehicle}/goal_pose", "geometry_msgs/msg/PoseStamped", "stream", None, "Manual goal", False
)
EMERGENCY_STOP = Topic(
    "emergency_stop", "std_msgs/msg/Bool", "button", bool, "True while a button is down", False
)
HOLD = Topic(
    "{vehicle}/hold",
    "std_msgs/msg/Float64",
    "stream",
    None,
    "A height at which to hold a simulated vehicle; NaN lets go",
    False,
)
IMAGE = Topic("{camera}/image_raw", "sensor_msgs/msg/Image", "camera", None, "Frames", False)
COMPRESSED = Topic(
    "{camera}/image_raw/compressed",
    "sensor_msgs/msg/CompressedImage",
    "camera",
    None,
    "JPEG or PNG frames",
    False,
)
CAMERA_INFO = Topic(
    "{camera}/camera_info", "sensor_msgs/msg/CameraInfo", "camera", None, "Intrinsics", False
)
OVERLAY = Topic("overlay", "sensor_msgs/msg/Image", "stream", None, "What the tracker sees", False)
CAMERA_OVERLAY = Topic(
    "{camera}/overlay/compressed",
    COMPRESSED.type,
    "heartbeat",
    None,
    "What the tracker sees in one camera, as JPEG",
    False,
)
TRACKED = Topic(
    "tracked", "std_msgs/msg/Header", "stream", None, "The tracker's progress, for pacing", False
)
SCENE = Topic("markers/scene", _MARKERS, "latched", None, "Tank, cameras, keep-out zones", False)
FIELD = Topic(
    "markers/field", _MARKERS, "latched", None, "The true field, and colour scales", False
)
MAP = Topic("markers/belief", _MARKERS, "latched", None, "Belief, uncertainty and visits", False)
FLEET = Topic("markers/vehicles", _MARKERS, "latched", None, "Vehicles, paths and status", False)
ROBOT_DESCRIPTION = Topic(
    "{vehicle}/robot_description", "std_msgs/msg/String", "latched", str, "The URDF", False
)
TF = Topic("/tf", "tf2_msgs/msg/TFMessage", "stream", None, "Vehicle frames", False)
TF_STATIC = Topic("/tf_static", "tf2_msgs/msg/TFMessage", "latched", None, "Camera frames", False)
CLOCK = Topic("/clock", "rosgraph_msgs/msg/Clock", "stream", None, "Simulated time", False)
DIAGNOSTICS = Topic(
    "/diagnostics", "diagnostic_msgs/msg/DiagnosticArray", "stream", None, "Health, for people"
)
REPLAYED_DIAGNOSTICS = Topic(
    "diagnostics", DIAGNOSTICS.type, "stream", None, "A replay's health and thrusts", False
)

SERVICES = ("start", "pause", "resume", "manual", "stop", "emergency_stop", "reset")
"""The operator's services, each a method of `components.planner.Planner`."""

TOPICS = tuple(value for value in list(globals().values()) if isinstance(value, Topic))
