"""Message definitions for bags, and the standard messages that have no record of ours."""

import os
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, TypesysError, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from beluga_mab.common.codec import set_time, to_seconds
from beluga_mab.common.records import Health, Level
from beluga_mab.common.share import SHARE
from beluga_mab.common.topics import DIAGNOSTICS

_PACKAGE = "beluga_mab/msg/"


@cache
def _standard() -> Typestore:
    return get_typestore(Stores.ROS2_JAZZY)


def definition(message_type: str) -> str:
    """A type's definition followed by those that it uses, as rosbag2 stores them."""
    if not message_type.startswith(_PACKAGE):
        try:
            _learn(message_type)
        except (LookupError, TypesysError):
            return ""  # as rosbag2 does: a reader that has the package can still decode it
        return _standard().generate_msgdef(message_type, ros_version=2)[0]
    text = (SHARE / "msg" / f"{message_type.removeprefix(_PACKAGE)}.msg").read_text()
    return f"{text}{'=' * 80}\nMSG: std_msgs/Header\n{definition('std_msgs/msg/Header')}"


def _learn(message_type: str) -> None:
    """Take a lab's own type, such as a probe's, from the .msg file that its package installed."""
    store = _standard()
    if message_type in store.fielddefs:
        return
    package, _, name = message_type.split("/")
    prefixes = os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep)
    paths = (Path(prefix, "share", package, "msg", f"{name}.msg") for prefix in prefixes)
    if not (path := next(filter(Path.is_file, paths), None)):
        raise LookupError(f"{message_type} has no .msg file under AMENT_PREFIX_PATH")
    types = get_types_from_msg(path.read_text("utf-8"), message_type)
    for _, (kind, detail) in types[message_type][1]:
        inner: Any = detail[0] if kind in (Nodetype.ARRAY, Nodetype.SEQUENCE) else (kind, detail)
        if inner[0] == Nodetype.NAME:
            _learn(inner[1])
    store.register(types)


def unpack_standard(data: bytes, message_type: str) -> Any:
    """A standard message, such as an Image, with the attributes that rclpy would give it."""
    return _standard().deserialize_cdr(data, message_type)


def pack_health(parts: Sequence[Health], stamp: float) -> bytes:
    """A serialised DiagnosticArray."""
    types: dict[str, Any] = _standard().types
    time = types["builtin_interfaces/msg/Time"](0, 0)
    set_time(time, stamp)
    pair, status = (types[f"diagnostic_msgs/msg/{n}"] for n in ("KeyValue", "DiagnosticStatus"))
    message = types[DIAGNOSTICS.type](
        types["std_msgs/msg/Header"](time, ""),
        [
            status(int(part.level), part.name, part.message, "", [pair(*v) for v in part.values])
            for part in parts
        ],
    )
    return bytes(_standard().serialize_cdr(message, DIAGNOSTICS.type))


def unpack_health(data: bytes) -> tuple[list[Health], float]:
    """The parts and the stamp of a DiagnosticArray. Its level STALE is read as an error."""
    message = unpack_standard(data, DIAGNOSTICS.type)
    parts = [
        Health(
            part.name,
            Level(min(part.level, Level.ERROR)),
            part.message,
            tuple((pair.key, pair.value) for pair in part.values),
        )
        for part in message.status
    ]
    return parts, to_seconds(message.header.stamp)
