"""The console in a real browser, against the real graph."""

import json
import math
import os
import pty
import re
import signal
import sys
import termios

import pytest
from analysis.browsing import OFFSET, colours_near
from playwright.sync_api import expect
from rclpy.qos import qos_profile_sensor_data
from std_msgs.msg import Bool
from system.launches import SEARCH

from beluga_mab.common import topics

pytestmark = pytest.mark.ros

LONG = "vision:=ideal", "steps:=5000", "policy:=lawnmower", "dwell:=0"
GREEN_PIXELS = """(canvas) => {
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  let count = 0;
  for (let k = 0; k < data.length; k += 4) count += data[k + 1] > 200 && data[k] < 140;
  return count;
}"""


def press(page, label):
    page.get_by_role("button", name=label, exact=True).click()


def reading(page, name):
    return page.locator(f"dt:text-is('{name}') + dd").first


def stays_still(run, seconds=0.7):
    """The motors go off, and stay off."""
    run.until(lambda: not is_powered(run.latest(topics.MOTORS)), timeout=10)
    run.spin(0.3)
    seen = len(motors := run.watch(topics.MOTORS))
    run.spin(seconds)
    return len(motors) > seen and not any(is_powered(command) for _, command in motors[seen:])


def is_powered(command):
    return bool(command and (command.thrust or command.vertical))


def by_hand(run, page):
    press(page, "Drive by hand")
    expect(page.locator("#driving")).to_be_visible()
    run.until(lambda: run.phase == "manual")


def click_tank(page, x, y):
    page.click("#fleet", position=page.locator("#fleet").evaluate(OFFSET, [x, y]))


def test_a_search_is_watched_paused_driven_stopped_and_resumed(launch, console):
    run = launch("autostart:=false", "steps:=5000", "world.start_places:=[[0, 1.2]]")
    page = console(run)
    run.watch(topics.MOTORS), run.watch(topics.TRUTH)
    expect(page.locator("#advice")).to_contain_text("All is ready")
    pictures = page.locator("#pictures canvas")
    expect(pictures).to_have_count(4)
    run.until(lambda: any(each.evaluate(GREEN_PIXELS) > 50 for each in pictures.all()))

    press(page, "Start")
    expect(page.locator("#answer")).to_contain_text("The best place so far")
    expect(page.locator("#map")).to_have_value("belief")
    expect(reading(page, "Link")).to_have_text("good")
    expect(reading(page, "Height")).to_have_text(re.compile(r"^(1\.9|2\.0)\d m$"))
    for name in ("Thrust", "Probe", "Tether turns"):
        expect(reading(page, name)).not_to_have_text("–")

    press(page, "Pause")
    expect(page.locator("#phase")).to_have_text("paused")
    assert stays_still(run)
    x, y, _ = run.latest(topics.TRUTH).position
    hull = tuple(bytes.fromhex(page.evaluate("state.scene.fleet[0].colour")[1:]))
    assert hull in colours_near(page, "#fleet", x, y)

    by_hand(run, page)
    page.keyboard.down("f")
    run.until(lambda: run.latest(topics.TRUTH).heave < -0.05)
    page.keyboard.up("f")
    assert stays_still(run)
    click_tank(page, 3.1, 0)
    expect(page.locator("#notice")).to_contain_text("outside the geofence")
    click_tank(page, 1.0, -1.0)
    run.until(lambda: math.dist(run.latest(topics.TRUTH).position[:2], (1, -1)) < 0.3)

    page.click("#gains summary")
    speed = page.locator("input[name=max_speed]")
    speed.fill("7")
    speed.press("Enter")
    expect(page.locator("#notice")).to_contain_text("less than or equal to 2")
    expect(speed).to_have_value("0.5")
    speed.fill("0.3")
    speed.press("Enter")
    expect(speed).not_to_be_focused()
    expect(page.locator("#events")).to_contain_text("max_speed was changed from 0.5 to 0.3")

    press(page, "Search by itself")
    run.under_thrust()
    page.focus("[data-service=stop]")
    page.keyboard.press("Space")
    expect(page.locator("#phase")).to_have_text("emergency stop")
    assert stays_still(run)
    page.get_by_role("button", name="Release the stop").dblclick()
    expect(page.locator("#phase")).to_have_text("paused")
    assert stays_still(run)
    steps = run.status.step
    press(page, "Resume")
    run.until(lambda: run.status.step > steps)

    page.emulate_media(color_scheme="dark")
    page.set_viewport_size({"width": 360, "height": 640})
    page.locator("#gains").scroll_into_view_if_needed()
    expect(page.locator("#emergency")).to_be_in_viewport(ratio=1)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(16, 22, 29)"

    press(page, "Stop")
    expect(page.locator("#connection")).to_contain_text(f"{run.folder}/report.html")
    assert run.wait() == 3
    token = run.console_address().partition("token=")[2].encode()
    assert not any(token in file.read_bytes() for file in run.folder.rglob("*") if file.is_file())


def test_driving_ends_with_the_page_and_no_search_needs_the_console(launch, console):
    run = launch(*LONG, "respawn:=true")
    page = console(run)
    run.under_thrust()
    by_hand(run, page)
    (node,) = run.find("console")
    run.watch(topics.TRUTH)

    twists = run.watch(topics.TWIST)
    page.keyboard.down("a")
    run.until(lambda: twists and run.latest(topics.TRUTH).yaw_rate > 0.2)
    node.suspend()
    expect(page.locator("#connection")).to_contain_text("connection is lost", timeout=3000)
    assert stays_still(run)
    node.resume()
    expect(page.locator("#connection")).to_be_hidden()
    run.spin(0.7)
    assert stays_still(run)  # the key is still down, and must be pressed afresh
    page.keyboard.up("a")

    x, y, _ = run.latest(topics.TRUTH).position
    click_tank(page, math.copysign(1.7, -x), math.copysign(1.7, -y))
    run.under_thrust()
    page.goto("about:blank")
    assert stays_still(run)

    page = console(run)
    press(page, "Search by itself")
    run.under_thrust()
    node.send_signal(signal.SIGKILL)
    expect(page.locator("#phase")).to_have_text("no connection")
    expect(page.locator("#phase")).to_have_text("running")
    assert run.call("stop").success
    run.wait()
    assert run.summary["reason"] == "stopped by the operator"


def test_a_gamepad_drives_only_while_a_shoulder_button_is_held(launch, console):
    run = launch(*LONG)
    page = console(run)
    run.under_thrust()
    by_hand(run, page)
    page.evaluate(
        """() => {
          const buttons = Array.from({ length: 16 }, () => ({ pressed: false }));
          window.gamepad = { mapping: "standard", buttons, axes: [0, 0, 0, 1] };
          navigator.getGamepads = () => [null, gamepad];
        }"""
    )
    twists = run.watch(topics.TWIST)
    run.spin(1)
    assert not twists
    page.evaluate("gamepad.buttons[4].pressed = true")
    run.until(lambda: twists and run.latest(topics.MOTORS).vertical < -50)
    page.evaluate("gamepad.buttons[4].pressed = false")
    assert stays_still(run)
    page.evaluate("gamepad.buttons[1].pressed = true")
    run.until(lambda: run.phase == "emergency")


def test_the_page_names_what_is_missing_and_text_stays_text(launch, console, tmp_path):
    port = tmp_path / "<img src=x onerror=alert(1)>"
    run = launch("backend:=tank", f"port:={port}", root="/tank")
    page = console(run)
    trouble = page.locator("#trouble")
    expect(trouble).to_contain_text("Missing before the start")
    expect(trouble).to_contain_text(f"{port}: no such port; plug the board in")
    expect(trouble.locator("li", has_text="camera3")).to_contain_text("Start the camera's driver")
    expect(trouble.locator("li", has_text="not calibrated")).to_contain_text("./run setup")
    press(page, "Start")
    expect(page.locator("#notice")).to_contain_text("Not ready")
    assert page.locator("img").count() == 0


def test_a_replay_is_shown_and_has_no_controls(launch, console):
    flown = launch("vision:=ideal", "steps:=4", "speed:=max")
    assert flown.wait() == 0
    replay = [sys.executable, "-m", "beluga_mab", "replay", str(flown.folder)]
    run = launch("loop:=true", "speed:=4", command=replay, root="/replay")
    page = console(run)
    expect(page.locator("#answer")).to_contain_text("The best place so far")
    expect(reading(page, "Thrust")).to_contain_text("%")
    expect(reading(page, "Link")).to_have_text("good")
    assert page.locator("button:visible").count() == 0
    page.evaluate("link.ask('resume')")
    expect(page.locator("#notice")).to_contain_text("no vehicle to control")


def test_the_terminals_space_bar_and_a_hardware_button_stop_the_motors(alone, tmp_path):
    run = alone("/sim")
    keyboard, terminal = pty.openpty()
    modes = termios.tcgetattr(terminal)
    in_terminal = "import fcntl,os,sys,termios; fcntl.ioctl(0, termios.TIOCSCTTY, 0); "
    in_terminal += "os.execv(sys.argv[1], sys.argv[1:])"
    command = [*SEARCH, *LONG, "rviz:=false", "console:=false", f"out:={run.folder}"]
    run.process = run.spawn([sys.executable, "-c", in_terminal, *command], stdin=terminal)
    run.under_thrust()
    os.write(keyboard, b"x\n")
    run.spin(0.5)
    assert run.phase == "running"
    os.write(keyboard, b" ")
    run.until(lambda: run.phase == "emergency")
    assert stays_still(run)
    assert run.call("reset").success and run.call("resume").success

    button = run.node.create_publisher(Bool, "/sim/emergency_stop", qos_profile_sensor_data)
    pressing = run.node.create_timer(0.1, lambda: button.publish(Bool(data=True)))
    run.until(lambda: run.phase == "emergency")
    assert stays_still(run)
    assert run.call("reset").message == "the stop button is still down"
    pressing.cancel()
    button.publish(Bool(data=False))
    assert stays_still(run) and run.phase == "emergency"
    assert run.call("reset").success and run.call("resume").success
    run.under_thrust()

    assert run.call("stop").success
    run.wait()
    assert "console:" not in run.output
    assert termios.tcgetattr(terminal) == modes
    os.close(keyboard), os.close(terminal)


def test_a_browser_opens_where_there_is_a_screen_and_no_rviz(launch, monkeypatch, tmp_path):
    opened = tmp_path / "opened"
    note = f"import sys; open({json.dumps(str(opened))}, 'a').write(sys.argv[1])"
    (program := tmp_path / "browser").write_text(f"#!{sys.executable}\n{note}\n")
    program.chmod(0o755)
    monkeypatch.setenv("BROWSER", str(program))
    monkeypatch.setenv("DISPLAY", ":77")
    run = launch(*LONG, "autostart:=false")
    address = run.console_address()
    run.until(lambda: opened.exists() and opened.read_text() == address, timeout=20)
