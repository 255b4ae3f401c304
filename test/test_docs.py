"""The docs say what the code does: tables are current, links lead somewhere and examples run."""

import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from beluga_mab.mission.arguments import load_config

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.fixture
def checkout(tmp_path):
    """A folder in which the docs' relative paths work, and their outputs do no harm."""
    for name in ("examples", "config"):
        (tmp_path / name).symlink_to(ROOT / name)
    return tmp_path


def test_the_reference_is_current():
    page = (ROOT / "docs" / "reference.md").read_text()
    updated = runpy.run_path(str(ROOT / "tools" / "write_reference.py"))["updated"]
    assert updated(page) == page, "run ./run python tools/write_reference.py"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), anchor


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
def test_python_examples_run(page, checkout):
    code = "\n".join(blocks(page, "python"))
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=checkout, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr


def test_the_tutorials_commands_run(checkout):
    lines = "".join(blocks(ROOT / "docs" / "tutorial.md", "sh")).replace("\\\n", "").splitlines()
    commands = [words[1:] for words in map(shlex.split, lines) if words[:1] == ["./run"]]
    assert len(commands) > 5
    for name, *arguments in commands:
        if name == "search":  # the system tests fly the graph; here its arguments are checked
            load_config(arguments)
        elif name != "replay":
            command = [sys.executable, "-m", "beluga_mab", name, *arguments]
            done = subprocess.run(command, cwd=checkout, capture_output=True, text=True)
            assert done.returncode == 0, (arguments, done.stderr)
