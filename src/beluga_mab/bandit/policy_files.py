"""The modules and data that lie beside a user's policy, and where a copy of it came from."""

import ast
import os
import re
from collections.abc import Iterator
from pathlib import Path

ORIGIN = ".origin"
"""Beside a copy of a policy: a file that holds the original's full name."""


def neighbours(policy: Path) -> list[Path]:
    """The files in the policy's folder or below that it, or a module among them, names."""
    found: set[Path] = set()
    names, new = {"__init__.py"}, {policy}
    while new:
        found |= new
        names.update(name for path in new if path.suffix == ".py" for name in _names_in(path))
        new = set(_files_named(policy.parent, names)) - found
    return sorted(path.relative_to(policy.parent) for path in found - {policy})


def looks_around(policy: Path) -> bool:
    """Whether it matters to a policy where it lies."""
    return bool(re.search(rb"__file__|\binspect\b", policy.read_bytes()) or neighbours(policy))


def is_copy(copy: Path, policy: Path) -> bool:
    """Whether a policy, and each file that was copied with it, is as it was."""
    pairs = [(copy.parent / name, policy.parent / name) for name in neighbours(copy)]
    try:
        return all(
            one.read_bytes() == other.read_bytes() for one, other in [(copy, policy), *pairs]
        )
    except (OSError, ValueError):
        return False


def original_of(policy: Path) -> Path:
    """A copy's original while that is as it was, since it may open files that were not copied."""
    try:
        original = Path(os.fsdecode(policy.with_name(ORIGIN).read_bytes()))
    except OSError:
        return policy
    return original if is_copy(policy, original) else policy


def _names_in(module: Path) -> Iterator[str]:
    """What its strings and imports would be called as files or folders."""
    try:
        tree = ast.parse(module.read_bytes())
    except (OSError, SyntaxError, ValueError):
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield from node.value.split("/")
        elif isinstance(node, ast.alias | ast.ImportFrom):
            dotted = node.name if isinstance(node, ast.alias) else node.module or ""
            yield from (part + suffix for part in dotted.split(".") for suffix in ("", ".py"))


def _files_named(folder: Path, names: set[str]) -> Iterator[Path]:
    for path in folder.glob("[!.]*"):
        if path.name in names and path.is_file():
            yield path
        elif path.name in names and not path.is_symlink():
            yield from _files_named(path, names)
