"""Read users' files within limits, and write files so that a crash never leaves half of one."""

import io
import json
import os
import re
import shutil
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.composer import Composer
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import YAMLError
from ruamel.yaml.events import AliasEvent

from beluga_mab.common.errors import BelugaError, InputError

MAX_YAML_BYTES = 250_000
MAX_YAML_VALUES = 12_000
"""Keys, values, lists and mappings. An alias counts as all that it stands for."""
MAX_YAML_DEPTH = 32

_PASTED_SPACES = re.compile("(?:^|(?<=[:,-]))[ \u00a0]+", re.MULTILINE)
"""Where a no-break space, as pasted from a web page, stands for YAML's own."""

_CURES = {"'\\t'": "; indent with spaces, not tabs", "'`'": "; remove the lines of ```"}

_piped: dict[tuple[int, int], bytes] = {}
"""What came through each pipe, which cannot be read twice."""


def absolute_path(name: str | Path, folder: Path | None = None) -> Path:
    """The full name of a file that a user named, from `folder` or else from the current one."""
    try:
        path = (folder or Path()) / Path(name).expanduser()
        real = Path(os.path.realpath(path))
    except RuntimeError:
        raise InputError(f"{name}: there is no such user's home folder") from None
    except ValueError:
        raise InputError(f"{str(name)!r} cannot be the name of a file") from None
    return path.absolute() if real.name.startswith("pipe:") else real


def read_bytes(path: Path, *, max_bytes: int) -> bytes:
    """The content of a file, or of a pipe such as a shell's `<(...)`. A device is refused."""
    try:
        status = path.stat()
        piped = stat.S_ISFIFO(status.st_mode)
        if not (piped or stat.S_ISREG(status.st_mode)):
            kind = "folder" if stat.S_ISDIR(status.st_mode) else "device"
            raise InputError(f"{path}: is a {kind}, not a file")
        content = io.BytesIO()
        if status.st_size <= max_bytes:
            # Opening a pipe in the ordinary way would wait for ever if nothing wrote to it.
            with os.fdopen(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as stream:
                os.set_blocking(stream.fileno(), True)
                while content.tell() <= max_bytes and (block := stream.read(1 << 16)):
                    content.write(block)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if max(status.st_size, content.tell()) > max_bytes:
        raise InputError(f"{path}: larger than the limit of {max_bytes / 1e6:g} MB")
    data = content.getvalue()
    if piped:
        pipe = status.st_dev, status.st_ino
        data = _piped[pipe] = data or _piped.get(pipe, b"")
        if not data:
            raise InputError(f"{path}: is a pipe through which nothing came")
    return data


def read_text(path: Path, *, max_bytes: int) -> str:
    """The text of a UTF-8 or UTF-16 file. Of other encodings, the ASCII characters survive."""
    data = read_bytes(path, max_bytes=max_bytes)
    text = data.decode(json.detect_encoding(data), errors="replace")
    if "\0" in text:
        raise InputError(f"{path}: not a text file; save it as UTF-8 text or CSV")
    return text


class _BoundedComposer(Composer):
    """Stops at the first value past a limit, long before any alias is expanded."""

    _values = _level = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        is_alias, before = self.parser.check_event(AliasEvent), self._values
        if self._level > MAX_YAML_DEPTH:
            raise InputError(f"nested deeper than the limit of {MAX_YAML_DEPTH} levels")
        self._level += 1
        node = super().compose_node(parent, index)
        self._level -= 1
        if not is_alias:
            self._values += 1
            self._sizes[id(node)] = self._values - before
        elif id(node) in self._sizes:
            self._values += self._sizes[id(node)]
        else:
            raise InputError("an alias refers to itself")
        if self._values > MAX_YAML_VALUES:
            raise InputError(
                f"more than the limit of {MAX_YAML_VALUES:,} values, with its aliases written out"
            )
        return node

    @cached_property
    def _sizes(self) -> dict[int, int]:
        return {}


class _PlainConstructor(SafeConstructor):
    """Leaves a date as the text that it is, since it can only be a name."""


_PlainConstructor.add_constructor("tag:yaml.org,2002:timestamp", SafeConstructor.construct_yaml_str)


def parse_yaml(text: str, *, source: object) -> Any:
    """Parse YAML 1.2, in which `1e-3` is a number and `no` is a word."""
    yaml = YAML(typ="safe", pure=True)
    yaml.Composer, yaml.Constructor = _BoundedComposer, _PlainConstructor
    try:
        if len(text) > MAX_YAML_BYTES:
            raise InputError(f"larger than the limit of {MAX_YAML_BYTES / 1e6:g} MB")
        documents = _documents(yaml, text)
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
    # Besides its own errors, the library lets those of a wrong tag, key or directive through.
    except (YAMLError, ValueError, TypeError, LookupError, AssertionError, OverflowError) as error:
        mark = getattr(error, "problem_mark", None)
        place = f", line {mark.line + 1}" if mark else ""
        problem = str(getattr(error, "problem", None) or error).partition("\n")[0][:200]
        cure = next((cure for sign, cure in _CURES.items() if sign in problem), "")
        raise InputError(f"{source}{place}: not valid YAML: {problem}{cure}") from None
    if len(documents) > 1:
        raise InputError(f"{source}: holds {len(documents)} documents, parted by `---`; keep one")
    return documents[0] if documents else None


def _documents(yaml: YAML, text: str) -> list[Any]:
    text = _PASTED_SPACES.sub(lambda spaces: " " * len(spaces[0]), text)
    return [document for document in yaml.load_all(text) if document is not None]


def edited_yaml(path: Path, edit: Callable[[Any], None]) -> str:
    """The text of a YAML file once `edit` has changed its mapping. Its comments stay."""
    if not read_yaml(path):  # which also checks the limits
        raise InputError(f"{path}: is empty")
    (content,) = _documents(yaml := YAML(), read_text(path, max_bytes=MAX_YAML_BYTES))
    edit(content)
    yaml.dump(content, stream := io.StringIO())
    return stream.getvalue()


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
            stream.write(content.encode(errors="replace") if isinstance(content, str) else content)
            stream.flush()
            os.fsync(stream.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def removed_if_refused(folder: Path, *, unless_it_holds: str | None = None) -> Iterator[None]:
    """If the block ends in a refusal, take away the folders on this path that it has made.

    `unless_it_holds` is a pattern for the files that would be worth keeping.
    """
    folder = Path(os.path.realpath(folder))
    made = [path for path in (folder, *folder.parents) if not os.path.lexists(path)]
    try:
        yield
    except (BelugaError, OSError):
        is_new = folder in made and os.path.lexists(folder)
        if is_new and not (unless_it_holds and any(folder.glob(unless_it_holds))):
            shutil.rmtree(folder, ignore_errors=True)
        for parent in made:
            with suppress(OSError):  # another command may have put its own results there
                parent.rmdir()
        raise
