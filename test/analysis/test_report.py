"""report.html in a real browser."""

import numpy as np
import pytest
from analysis.browsing import PATIENCE_MS, colour_at, colours_near, point_at
from analysis.made_up import make_log, script
from playwright.sync_api import expect

from beluga_mab.analysis import drawing
from beluga_mab.analysis.line_chart import Axis, Line, chart
from beluga_mab.analysis.log import RunLog
from beluga_mab.common import topics
from beluga_mab.common.records import Event, Health, Level, Status


def test_the_answer_comes_first_and_the_maps_show_it(show):
    log = make_log(script(steps=6))
    page, summary = show(log)
    order = page.locator("section").evaluate_all("all => all.map((section) => section.id)")
    assert order == ["answer", "maps", "search", "tracking", "control", "events", "replay", "words"]
    assert "maximum: x = 1.60, y = −0.80, z = 2.00 m" in page.inner_text("#answer")
    assert f"{summary['regret']:.0f}" in page.inner_text("#answer")
    assert page.locator(".chart").count() == 13
    arms, belief = log.last(topics.ARMS), log.last(topics.BELIEF)
    expected = drawing.shade(belief.mean, drawing.span(arms.value, belief.mean)) * 255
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
    drawn = chart("", Axis(""), [Line("", rows, "000000")])
    assert len(drawn) < 20_000 and " 0.0L" in drawn


def test_zones_are_drawn_and_named_and_so_is_a_search_for_the_lowest(show):
    log = make_log(script(steps=2, minimise=True))
    page, _ = show(log)
    assert "keep-out" not in page.inner_text("main")
    before = colours_near(page, "[data-map=mean]", -1.6, 1.6, 0.2)
    log.add(topics.CONFIG, 0, "field: {keep_out: [[-1.6, 1.6, 0.5]]}")
    page, _ = show(log)
    for canvas in ("[data-map=field]", "[data-map=mean]", "#film"):
        colours = colours_near(page, canvas, -1.6, 1.6, 0.2)
        assert (255, 255, 255) in colours and not colours & before
    for part in ("#maps", "#replay"):
        assert "a keep-out zone" in page.inner_text(part)
        assert "the lowest (dark) is best" in page.inner_text(part)
    assert "seeking the lowest value" in page.inner_text("header")


def two_layers():
    """The vehicle stays at 2 m, and the answer lies at 1 m."""
    log = make_log(script(steps=3))
    arms = log.last(topics.ARMS)
    log.add(topics.ARMS, 0, arms._replace(z=tuple(2.0 if x < 1 else 1.0 for x in arms.x)))
    return log


def test_the_replay_shows_the_layer_that_the_hull_is_in(show):
    log = two_layers()
    page, _ = show(log)
    assert "at a height of 1.00 m" in page.inner_text("#maps figcaption")
    assert "1.00 m, with the answer and the true best" in page.inner_text("#layer")
    page.fill("#time", "1")
    state, own = log.records(topics.TRUTH)[29], list(drawing.rgb(drawing.vehicle_colour(0)))
    beside = state.x - 0.05 * np.sin(state.yaw), state.y + 0.05 * np.cos(state.yaw)
    assert "at a height of 2.00 m" in page.inner_text("#replay figcaption")
    assert colour_at(page, "#film", *beside) == own
    page.select_option("#depth", "1.00 m")
    assert "at a height of 1.00 m" in page.inner_text("#replay figcaption")
    assert colour_at(page, "#film", *beside) != own


def test_after_the_back_button_the_pictures_are_what_the_controls_say(show, visit, tmp_path):
    def state():
        pictures = page.locator("canvas").evaluate_all("all => all.map((c) => c.toDataURL())")
        return pictures, page.inner_text("#moment"), page.inner_text("#maps figcaption")

    page, _ = show(two_layers())
    page.select_option("#layer", "2.00 m")
    page.select_option("#ground", "the true field")
    page.fill("#time", "4")
    (tmp_path / "other.html").write_text('<link rel="icon" href="data:,">')
    visit(tmp_path / "other.html")
    page.go_back()
    page.wait_for_timeout(200)  # a browser puts the controls back after the page has loaded
    returned = state()
    assert f"{float(page.input_value('#time')):.1f} s" in returned[1]
    assert page.input_value("#layer") in returned[2]
    page.dispatch_event("#layer", "change")
    page.dispatch_event("#time", "input")
    assert state() == returned


@pytest.mark.parametrize(("steps", "virtual"), [(1, True), (9, True), (3, False)])
def test_the_replay_ends_on_the_belief_s_map_in_its_colours_and_scale(show, steps, virtual):
    log = make_log(script(steps=steps, virtual=virtual))
    page, _ = show(log)
    assert page.inner_text("#film + .scale") == page.inner_text("[data-map=mean] + .scale") != ""
    arms = log.last(topics.ARMS)
    gaps = [
        np.abs(np.subtract(*(colour_at(page, c, x + 0.2, y) for c in ("#film", "[data-map=mean]"))))
        for x, y in zip(arms.x, arms.y, strict=True)
    ]
    assert np.sum(np.max(gaps, axis=1) <= 3) >= 33  # the trail and the marks cover a few
