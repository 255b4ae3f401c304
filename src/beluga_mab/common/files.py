"""Read users' text and YAML files, and write files so that a crash never leaves half of one."""

import io
import json
import os
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from beluga_mab.common.errors import InputError

MAX_YAML_BYTES = 1_000_000


def read_text(path: Path, *, max_bytes: int) -> str:
    """The text of a UTF-8 or UTF-16 file. Of other encodings, the ASCII characters survive."""
    try:
        if path.stat().st_size > max_bytes:
            raise InputError(f"{path}: larger than the limit of {max_bytes / 1e6:g} MB")
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    text = data.decode(json.detect_encoding(data), errors="replace")
    if "\0" in text:
        raise InputError(f"{path}: not a text file; save it as UTF-8 text or CSV")
    return text


def parse_yaml(text: str, *, source: object) -> Any:
    """Parse YAML 1.2, in which `1e-3` is a number and `no` is a word."""
    try:
        return YAML(typ="safe", pure=True).load(text)
    except (YAMLError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        place = f", line {mark.line + 1}" if mark else ""
        problem = getattr(error, "problem", None) or error
        raise InputError(f"{source}{place}: not valid YAML: {problem}") from None


def read_yaml(path: Path) -> dict[str, Any]:
    """The mapping in a YAML file; an empty file is an empty mapping."""
    content = parse_yaml(read_text(path, max_bytes=MAX_YAML_BYTES), source=path)
    if not isinstance(content, dict | None):
        raise InputError(f"{path}: expected lines of the form `key: value`")
    return content or {}


def dump_yaml(content: object, *, compact: bool = True) -> str:
    """YAML text with the keys in their given order. If not `compact`, each value has a line."""
    yaml = YAML(typ="safe", pure=True)
    yaml.default_flow_style = None if compact else False
    yaml.representer.sort_base_mapping_type_on_output = False
    stream = io.StringIO()
    yaml.dump(content, stream)
    return stream.getvalue()


def write_atomic(path: Path, content: str | bytes) -> None:
    """Replace `path` with `content` in one step, once the content is on disk."""
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with partial.open("wb") as stream:
            stream.write(content.encode() if isinstance(content, str) else content)
            stream.flush()
            os.fsync(stream.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
