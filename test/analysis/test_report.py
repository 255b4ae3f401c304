"""report.html in a real browser."""

import shutil

import numpy as np
import pytest
from analysis.made_up import make_log, script
from playwright.sync_api import expect, sync_playwright

from beluga_mab.analysis import drawing
from beluga_mab.analysis.log import RunLog
from beluga_mab.analysis.outputs import write_outputs
from beluga_mab.analysis.page import Line, chart
from beluga_mab.common import topics
from beluga_mab.common.records import Event, Health, Level, Status

OFFLINE = ["gpu", "quic", "background-networking", "component-update", "sync"]
PATIENCE_MS = 120_000
PIXEL = """(canvas, [x, y]) => {
  const pen = canvas.getContext("2d");
  const place = pen.getTransform().transformPoint({ x, y });
  return [...pen.getImageData(place.x, place.y, 1, 1).data].slice(0, 3);
}"""
OFFSET = """(canvas, [x, y]) => {
  const place = canvas.getContext("2d").getTransform().transformPoint({ x, y });
  const density = canvas.width / canvas.clientWidth;
  return { x: place.x / density, y: place.y / density };
}"""


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("/usr/bin/chromium")  # or else Playwright's own, as on Ubuntu
    flags = ["--no-first-run", *(f"--disable-{name}" for name in OFFLINE)]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=flags)


@pytest.fixture
def show(browser, tmp_path):
    """Opens a log's report, and fails if the page complains or asks for any other file."""
    page, problems = browser.new_page(offline=True), []
    page.set_default_timeout(PATIENCE_MS)
    address = (tmp_path / "report.html").as_uri()
    page.on("pageerror", problems.append)
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    page.on("request", lambda request: request.url != address and problems.append(request.url))

    def open_report(log):
        summary = write_outputs(log, tmp_path)
        page.goto(address)
        return page, summary

    yield open_report
    page.close()
    assert not problems


def colour_at(page, selector, *place):
    return page.locator(selector).evaluate(PIXEL, list(place))


def point_at(page, selector, *place):
    page.hover(selector, position=page.locator(selector).evaluate(OFFSET, list(place)))


def test_the_answer_comes_first_and_the_maps_show_it(show):
    log = make_log(script(steps=6))
    page, summary = show(log)
    order = page.locator("section").evaluate_all("all => all.map((section) => section.id)")
    assert order == ["answer", "maps", "search", "tracking", "control", "events", "replay"]
    assert "maximum: x = 1.60, y = −0.80, z = 2.00 m" in page.inner_text("#answer")
    assert f"{summary['regret']:.0f}" in page.inner_text("#answer")
    assert page.locator("figure > svg").count() == 13
    arms, belief = log.last(topics.ARMS), log.last(topics.BELIEF)
    expected = drawing.shade(belief.mean, drawing.span(belief.mean)) * 255
    for arm in (0, 13, 36):
        shown = colour_at(page, "[data-map=mean]", arms.x[arm], arms.y[arm])
        assert shown == pytest.approx(expected[arm].tolist(), abs=2)
    point_at(page, "[data-map=visits]", 0, 0)
    assert page.inner_text("#tip").startswith("Arm 18 at 0, 0, 2 m")


def test_the_slider_and_the_button_move_every_vehicle(show):
    log = make_log(script(steps=8, vehicles=4))
    page, _ = show(log)
    assert "beluga4" in page.inner_text("#search table")
    for time, samples in ((2.5, 0), (4.0, 4)):
        page.fill("#time", f"{time:g}")
        assert page.locator("#moment dd").all_inner_texts()[:2] == [f"{time} s", str(samples)]
        for vehicle in range(4):
            state = log.records(topics.TRUTH, vehicle)[round(time * 30)]
            colour = drawing.rgb(drawing.vehicle_colour(vehicle))
            assert colour_at(page, "#film", state.x, state.y) == list(colour)
    page.click("#play")
    expect(page.locator("#moment dd").nth(1)).to_have_text("8", timeout=PATIENCE_MS)
    expect(page.locator("#play")).to_have_text("Play", timeout=PATIENCE_MS)


def test_a_real_sensor_s_regret_is_unknown(show):
    page, _ = show(make_log(script(steps=3, virtual=False)))
    assert "Regret\nunknown" in page.inner_text("#answer")
    assert not any(text in page.inner_text("main") for text in ("Cumulative regret", "true value"))


def test_the_replay_shows_the_field_as_it_was_at_each_time(show):
    log = make_log(script(steps=4))
    arms = log.last(topics.ARMS)
    log.add(topics.ARMS, 0, arms._replace(later_value=arms.value[::-1], changes_at=6.0))
    page, _ = show(log)
    assert "The field changed at 6 s" in page.inner_text("#answer")
    page.select_option("#ground", "the true field")
    colours = []
    for time in ("5", "7"):
        page.fill("#time", time)
        colours.append([colour_at(page, "#film", x, 0.3) for x in (-2.6, 2.6)])
    assert colours[0] == colours[1][::-1] != colours[1]


def test_arms_at_several_heights_are_shown_a_layer_at_a_time(show):
    log = make_log(script(steps=3))
    arms = log.last(topics.ARMS)
    log.add(topics.ARMS, 0, arms._replace(z=tuple(1.0 if x < 0 else 2.0 for x in arms.x)))
    page, _ = show(log)
    water = colour_at(page, "[data-map=sd]", 0, 3.1)
    for height, empty, filled in (("2.00 m", -0.8, 0.8), ("1.00 m", 0.8, -0.8)):
        page.select_option("#layers select", height)
        assert colour_at(page, "[data-map=sd]", empty, 0) == water
        assert colour_at(page, "[data-map=sd]", filled, 0) != water


def test_recorded_text_stays_text_and_start_up_faults_are_left_out(show):
    text = "</script><b id=bold>a & b</b>"
    log = make_log(script(steps=2))
    log.add(topics.CONFIG, 0, f"policy: '{text}'")
    log.add(topics.EVENTS, 0, Event(1.0, 0, text, text))
    log.add(topics.STATUS, 0, Status(7.0, "stopped", text, 2, session="a"))
    for stamp, level, message in ((0, Level.ERROR, "booting"), (1, Level.OK, ""), (5, 2, "cut")):
        log.add_health([Health("link", level, message)], stamp)
    page, _ = show(log)
    assert page.locator("#bold").count() == 0
    assert [page.inner_text(part).count(text) for part in ("header", "#events")] == [3, 2]
    assert "cut" in page.inner_text("#events") and "booting" not in page.inner_text("#events")


def test_warnings_come_before_the_answer_and_take_the_green_off(show):
    log = make_log(script(steps=2))
    log.add(topics.EVENTS, 0, Event(1.0, 0, "wall_contact", "touched the wall"))
    page, _ = show(log)
    assert page.locator("header .warning").all_inner_texts() == ["beluga1: touched the wall."]
    assert page.inner_text(".badge.warned") == "completed, with 1 warning"


def test_an_empty_run_says_so(show):
    page, _ = show(RunLog())
    assert "Partial" in page.inner_text("header") and "no answer" in page.inner_text("#answer")


def test_a_long_series_keeps_its_one_spike():
    rows = np.column_stack([np.arange(100_000.0), np.zeros(100_000)])
    rows[54_321, 1] = 5
    drawn = chart("", "", [Line("", rows, "000000")])
    assert len(drawn) < 20_000 and " 10.0L" in drawn
