"""Message types as rosbags' classes: today's for writing a bag, and a bag's own for reading it."""

import os
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, TypesysError, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from beluga_mab.common.share import SHARE

MAX_DEFINITION_CHARACTERS = 100_000
MAX_ARRAY_ELEMENTS = 2_000
"""In all the fixed arrays of a stored definition: rosbags generates code for each element."""

_SEPARATOR = "=" * 80
_ZEROS = {"string": "", "bool": False, "float32": 0.0, "float64": 0.0}


@cache
def _known() -> Typestore:
    return get_typestore(Stores.ROS2_JAZZY)


def typestore(message_type: str) -> Typestore:
    """Today's types, with this one among them: standard, ours, or a lab's own such as a probe's."""
    store = _known()
    if message_type not in store.fielddefs:
        types = get_types_from_msg(_msg_file(message_type).read_text("utf-8"), message_type)
        for _, field in types[message_type][1]:
            kind, detail = _element(field)
            if kind == Nodetype.NAME:
                typestore(detail)
        store.register(types)
    return store


def definition(message_type: str) -> str:
    """A type's definition followed by those that it uses, as rosbag2 stores them."""
    try:
        text = typestore(message_type).generate_msgdef(message_type, ros_version=2)[0]
    except (LookupError, TypesysError):
        return ""  # as rosbag2 does: a reader that has the package can still decode it
    if message_type.startswith("beluga_mab/"):  # the file's comments give the units
        _, separator, used = text.partition(_SEPARATOR)
        return _msg_file(message_type).read_text("utf-8") + separator + used
    return text


@lru_cache(maxsize=100)
def stored_typestore(message_type: str, text: str) -> Typestore:
    """The types of a definition in a bag, or today's if it has none.

    One of our messages may have gained or lost fields. Anything else raises TypesysError.
    """
    if not text or text == definition(message_type):
        return typestore(message_type)
    if len(text) > MAX_DEFINITION_CHARACTERS:
        raise TypesysError(f"its definition is over {MAX_DEFINITION_CHARACTERS:,} characters long")
    types = get_types_from_msg(text, message_type)
    fields: list[Any] = [field for _, named in types.values() for _, field in named]
    lengths = [detail[1] for kind, detail in fields if kind == Nodetype.ARRAY]
    if 0 in lengths or sum(lengths) > MAX_ARRAY_ELEMENTS:
        raise TypesysError(f"its arrays must have 1 to {MAX_ARRAY_ELEMENTS:,} elements in all")
    store = get_typestore(Stores.ROS2_JAZZY)
    store.register(types)
    today = typestore(message_type).types[message_type].__annotations__
    for name, hint in store.types[message_type].__annotations__.items():
        if today.get(name, hint) != hint:
            raise TypesysError(f"its field {name} has another type")
    return store


def new_message(message_type: str, /, **fields: Any) -> Any:
    """A message with these fields, and zeros in the rest. Arrays of numbers are NumPy's."""
    store = typestore(message_type)
    rest = {n: _zero(field) for n, field in store.fielddefs[message_type][1] if n not in fields}
    return store.types[message_type](**fields, **rest)


def _zero(field: Any) -> Any:
    kind, detail = field
    if kind == Nodetype.NAME:
        return new_message(detail)
    if kind == Nodetype.BASE:
        return _ZEROS.get(detail[0], 0)
    element, length = detail
    zeros = [_zero(element) for _ in range(length if kind == Nodetype.ARRAY else 0)]
    is_numeric = element[0] == Nodetype.BASE and element[1][0] != "string"
    return np.array(zeros, element[1][0]) if is_numeric else zeros


def _element(field: Any) -> Any:
    kind, detail = field
    return detail[0] if kind in (Nodetype.ARRAY, Nodetype.SEQUENCE) else field


def _msg_file(message_type: str) -> Path:
    package, _, name = message_type.split("/")
    prefixes = os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep)
    shares = [SHARE] if package == "beluga_mab" else [Path(p, "share", package) for p in prefixes]
    for share in shares:
        if (path := share / "msg" / f"{name}.msg").is_file():
            return path
    raise LookupError(f"{message_type} has no .msg file under AMENT_PREFIX_PATH")
