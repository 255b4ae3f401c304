"""The first day in a real browser, from an uncalibrated simulated tank to a completed search."""

import json
import sys

import numpy as np
import pytest
from playwright.sync_api import expect
from std_msgs.msg import Bool
from system.rehearsing import Person

from beluga_mab.cli.main import main
from beluga_mab.common import topics
from beluga_mab.mission.lab import Lab

pytestmark = pytest.mark.ros

SETUP = [sys.executable, "-m", "beluga_mab", "setup"]


def test_the_rehearsal_ends_in_a_search_with_no_file_edited(alone, console, tmp_path):
    run, folder = alone("/sim"), tmp_path / "rehearsal"
    run.process = run.spawn([*SETUP, "--rehearse", "speed:=max", "steps:=8"], cwd=tmp_path)
    person = Person(console(run), folder, np.random.default_rng(0))
    person.rehearses()

    lab = Lab(folder)
    config, fit = lab.config(), lab.notes["steps"]["fit"]
    assert config.link.reversed == config.world.reversed != ()
    assert config.tracker.colour and config.profile.parent == config.tracker.cameras[0].parent
    assert fit["after_m"] <= fit["before_m"] / 2
    summary = json.loads((lab.files / "search_1" / "summary.json").read_text())
    assert (summary["outcome"], summary["steps"], summary["wall_contacts"]) == ("completed", 8, 0)
    with person.page.expect_popup() as report:
        person.page.locator("#step-search").get_by_text("Open its report").click()
    expect(report.value.locator("#moment")).to_contain_text("Samples")

    person.press("Finish")
    assert run.wait() == 0
    assert {path.name for path in tmp_path.iterdir()} == {"rehearsal", "run.log"}
    moved = folder.rename(tmp_path / "moved")
    arguments = f"config:={moved / 'lab.yaml'}", "steps:=2", f"out:={tmp_path / 'again'}"
    assert main(["simulate", *arguments]) == 0


def test_every_stop_ends_a_pulse_and_progress_outlasts_the_command(alone, console, tmp_path):
    run = alone("/sim")
    run.process = run.spawn([*SETUP, "--rehearse"], cwd=tmp_path)
    page = console(run)
    person, motors = Person(page, tmp_path, None), run.watch(topics.MOTORS)
    person.press("Save")
    person.has_done("tank")
    page.click("#step-motors summary")
    button = run.node.create_publisher(Bool, "/sim/emergency_stop", 1)
    run.until(button.get_subscription_count)
    for stop in (lambda: page.keyboard.press("Space"), lambda: button.publish(Bool(data=True))):
        person.press("Check the motors")
        person.press("Pulse it")
        run.under_thrust()
        stop()
        expect(page.locator("#step-motors .failure")).to_contain_text("was stopped")
        run.spin(0.3)
        assert not motors[-1][1].thrust
        person.press("Check the motors")
        expect(page.locator("#step-motors .failure")).to_contain_text("Release the emergency stop")
        person.press("Release the stop")
        expect(page.locator("#phase")).to_have_text("set-up")
    person.press("Check the motors")
    expect(page.get_by_text("Pulse it")).to_be_visible()
    assert run.command("emergency_stop").stdout == "the motors are off\n"
    expect(page.locator("#step-motors .failure")).to_contain_text("was stopped")

    assert run.command("reset").returncode == 0
    page.click("#step-drive summary")
    person.press("Go to the drive")
    expect(page.locator("#notice")).to_contain_text("Survey every camera first")
    run.process.terminate()
    assert run.wait() == 0
    expect(page.locator("#connection")).to_contain_text("The set-up has ended")
    assert [*Lab(tmp_path / "rehearsal").notes["steps"]] == ["tank"]
