"""Fixtures that every test folder shares."""

import os
import re
import shutil
import sys
from pathlib import Path
from types import ModuleType

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")

ROOT = Path(__file__).parents[1]

# The stand-in camera drivers run in this process, and lose frames without the profile that
# docs/tank.md asks of real ones. Fast DDS reads it only once, for whichever node comes first.
for prefix in ("FASTRTPS", "FASTDDS"):
    os.environ[f"{prefix}_DEFAULT_PROFILES_FILE"] = str(ROOT / "config" / "fastdds.xml")
os.environ["BROWSER"] = "true"  # on a machine with a screen, no launch opens a window

OFFLINE = ["gpu", "quic", "background-networking", "component-update", "sync"]


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """One worker runs all the ROS tests, since two graphs on two cores starve each other."""
    for item in items:
        if item.get_closest_marker("ros"):
            item.add_marker(pytest.mark.xdist_group("ros"))


@pytest.fixture(scope="session")
def data():
    """The lab's real files, which are not part of the project."""
    folder = Path(os.environ.get("BELUGA_MAB_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("the lab's data is not here; point BELUGA_MAB_DATA at it")
    return folder


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    program = shutil.which("/usr/bin/chromium")  # or else Playwright's own, as on Ubuntu
    flags = ["--no-first-run", *(f"--disable-{name}" for name in OFFLINE)]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=flags)


@pytest.fixture
def documented(monkeypatch):
    """Gives `MODULE:NAME` for a class that the architecture page shows."""

    def load(name):
        page = (ROOT / "docs" / "architecture.md").read_text()
        blocks = re.findall(r"^```python\n(.*?)^```", page, re.DOTALL | re.MULTILINE)
        (code,) = (block for block in blocks if f"class {name}(" in block)
        monkeypatch.setitem(sys.modules, "documented", module := ModuleType("documented"))
        exec(code, vars(module))
        return f"documented:{name}"

    return load
