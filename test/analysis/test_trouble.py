"""Runs that went wrong, took no sample or were driven by hand, in every output."""

import csv

import numpy as np
import pytest
from analysis.browsing import colours_near, point_at
from analysis.made_up import make_bag, make_log, script

from beluga_mab.analysis.film import Film
from beluga_mab.analysis.log import RunLog
from beluga_mab.cli.main import main
from beluga_mab.common import topics
from beluga_mab.common.records import Belief, Event, Health, Level, Masked, State, Status

FLAG, INK = (179, 38, 30), (23, 34, 46)
MAPS = ("[data-map=field]", "[data-map=mean]", "[data-map=sd]", "[data-map=visits]", "#film")


def rows(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def troubled():
    """beluga2 is lost at 7 s, beluga1 touches the wall nine times, and two arms are left out."""
    seen = topics.ODOMETRY, topics.SIGHTING
    run = [m for m in script(steps=12, vehicles=2) if not (m[0] in seen and m[1] and m[3] > 7)]
    events = [Event(2 + k / 100, 0, "wall_contact", "touched the wall") for k in range(9)]
    events.append(Event(9.0, 1, "vehicle_out", "beluga2 dropped out of the search: no pose"))
    run += [(topics.EVENTS, 0, event, event.stamp) for event in events]
    return [*run, (topics.MASKED, 0, Masked(12.0, "3 36"), 12.0)]


def unsampled(phase, outcome, reason):
    """Twenty seconds in a phase, with arms and the belief that a planner starts from."""
    log = make_log(list(script())[:2])
    log.add(topics.BELIEF, 0, Belief(0.0, 0, 0, 1 / 37, 5.0, (75.0,) * 37, (20.0,) * 37))
    for second in range(1, 21):
        log.add(topics.STATUS, 0, Status(float(second), phase))
    log.add(topics.STATUS, 0, Status(21.0, outcome, reason))
    return log


def driven():
    log = unsampled("manual", "stopped", "stopped by the operator")
    for tick in range(30, 631):
        log.add(topics.ODOMETRY, 0, State(tick / 30, -2 + 0.2 * (tick / 30 - 1), 1, 2, 0))
    return log


def test_trouble_heads_the_page_and_is_marked_on_the_maps_and_every_chart(show, tmp_path):
    log = make_log(troubled())
    page, _ = show(log)
    assert page.inner_text(".badge.warned") == "completed, with 3 warnings"
    assert page.locator("header .warning").all_inner_texts() == [
        "Left out at the end, of 37 arms: arms 3, 36.",
        "beluga1: touched the wall (9 times).",
        "beluga2 dropped out of the search: no pose.",
    ]
    for chart in page.locator(".chart").all():
        assert chart.locator(".flag text").all_text_contents() == ["2", "3"]
    flags = page.locator("#control .chart").first.locator(".flag")
    shares = [float(flag.get_attribute("x")[:-1]) / 100 for flag in flags.all()]
    assert shares == pytest.approx([2 / 18, 9 / 18], abs=0.01)
    for vehicle, time, text in ((0, 2, "2. beluga1: touched"), (1, 9, "3. beluga2 dropped")):
        state = log.records(topics.TRUTH, vehicle)[30 * time - 1]
        assert FLAG in colours_near(page, MAPS[0], state.x, state.y)
        point_at(page, MAPS[0], state.x, state.y)
        assert text in page.inner_text("#tip")
    arms = log.last(topics.ARMS)
    for canvas in MAPS:
        assert INK in colours_near(page, canvas, arms.x[3], arms.y[3], 0.05)
    assert "beluga2 dropped out" in page.inner_text("#latest")
    page.fill("#time", "5")
    assert INK not in colours_near(page, "#film", arms.x[3], arms.y[3], 0.05)
    assert "At 2.0 s: beluga1: touched" in page.inner_text("#latest")
    assert [row["arm"] for row in rows(tmp_path / "map.csv") if row["masked"] == "1"] == ["3", "36"]


def test_a_lost_vehicle_s_sightings_fall_to_zero_and_stay_there(show):
    page, _ = show(make_log(troubled()))
    lines = page.locator("[aria-label^=Sightings] .line")
    last = [line.get_attribute("d").removesuffix("h0").split("L")[-1] for line in lines.all()]
    (_, kept), (x, lost) = (map(float, point.split()) for point in last)
    assert kept < 60 and lost == 180 and x > 900


def test_a_line_is_broken_where_the_pose_was_lost(show):
    run = (m for m in script(steps=4) if not (m[0] is topics.ODOMETRY and 4 < m[3] < 8))
    page, _ = show(make_log(run))
    assert page.get_attribute("[aria-label='Position error (cm)'] .line", "d").count("M") == 2


def test_trouble_that_is_no_event_or_names_only_a_part_is_marked_too(show):
    log = make_log(script(steps=6))
    log.add(topics.EVENTS, 0, Event(3.0, -1, "health", "beluga1/link: no answer"))
    log.add(topics.BELIEF, 0, log.last(topics.BELIEF)._replace(stamp=9.0, warnings="it drifts"))
    log.records(topics.STATUS)[-1] = Status(18.0, "failed", "beluga1: it sank", 6, session="a")
    page, _ = show(log)
    chart = page.locator("#control .chart").first
    assert chart.locator(".flag text").all_text_contents() == ["3", "2", "1"]
    for tick in (89, -1):
        state = log.records(topics.TRUTH)[tick]
        assert FLAG in colours_near(page, MAPS[0], state.x, state.y)


def test_an_emergency_stop_takes_the_green_off_a_run_that_went_on(show):
    log = make_log(script(steps=4))
    log.add(topics.EVENTS, 0, Event(6.0, -1, "emergency", "by the operator"))
    log.records(topics.STATUS)[1] = Status(6.0, "emergency", session="a")
    page, summary = show(log)
    assert summary["warnings"] == ["The run had 1 emergency stop."]
    assert page.inner_text(".badge.warned") == "completed, with 1 warning"
    assert "Shaded: emergency stop" in page.inner_text("#control")


def test_the_film_flags_trouble_where_and_when_it_arose():
    log = make_log(troubled())
    frames = list(Film(log, speed=100))
    state = log.records(topics.TRUTH, 1)[30 * 9 - 1]
    column, row = round(360 + state.x * 330 / 3.2), round(372 - state.y * 330 / 3.2)
    flagged = [tuple(frame[row - 8, column - 6][::-1]) == FLAG for frame in frames]
    assert flagged == [k * 100 / 30 > 9 for k in range(len(frames))]


def test_a_comparison_begins_with_the_runs_that_had_trouble(visit, tmp_path):
    bags = [make_bag(tmp_path / "good", script(steps=2)), make_bag(tmp_path / "bad", troubled())]
    assert main(["analyze", *map(str, bags), "--out", str(tmp_path / "out")]) == 0
    page = visit(tmp_path / "out/comparison.html")
    (warning,) = page.locator("header .warning").all_inner_texts()
    assert warning.startswith("bad: Left out") and "2 more warnings" in warning
    assert "completed, with 3 warnings" in page.inner_text("#comparison")
    assert [row["warnings"] for row in rows(tmp_path / "out/comparison.csv")] == ["0", "3"]


def test_without_a_sample_there_is_no_answer_but_the_evidence(show, tmp_path):
    log = unsampled("waiting", "failed", "no pose for 20 s")
    log.add_health([Health("beluga1/pose", Level.ERROR, "no camera sees it")], 2.0)
    log.add(topics.TRUTH, 0, State(1.0, 0, 0, 2, 0))
    page, summary = show(log)
    assert summary["answer"] is None and not rows(tmp_path / "answer.csv")
    assert {row["best"] for row in rows(tmp_path / "map.csv")} == {""}
    said = page.inner_text("#answer")
    for text in ("no answer", "no pose for 20 s", "no camera sees it", "No camera ever found"):
        assert text in said
    assert page.locator("#answer [aria-label^=Sightings] .line").count() == 1
    assert "arm 0" not in page.inner_text("main").lower()
    assert "the answer" not in page.inner_text("#maps")


def test_a_vehicle_that_was_never_found_still_has_a_time_axis(show):
    page, _ = show(unsampled("waiting", "failed", "no pose"))
    assert "20" in page.locator("#answer .chart text").all_text_contents()


def test_a_search_that_ends_before_its_first_sample_prints_no_answer(tmp_path, capsys):
    assert main(["simulate", "vision:=ideal", "time_budget:=1", f"out:={tmp_path / 'r'}"]) == 3
    printed = capsys.readouterr().out
    assert "no answer: no sample was taken" in printed and "answer: arm" not in printed
    assert not rows(tmp_path / "r/answer.csv")


def test_the_replay_has_no_answer_until_the_first_sample(show):
    log = RunLog()
    log.add(topics.BELIEF, 0, Belief(0.0, 0, 0, 1 / 37, 5.0, (75.0,) * 37, (20.0,) * 37))
    for topic, index, record, _ in script(steps=2):
        log.add(topic, index, record)
    page, _ = show(log)
    page.fill("#time", "1")
    assert page.locator("#moment dd").all_inner_texts()[1:] == ["0", "none", "none"]


def test_a_drive_by_hand_has_its_time_and_its_distance(show):
    page, summary = show(driven())
    for keys, expected in (
        (("time_s", "elapsed_s", "manual_s"), 20),
        (("distance_m", "total_distance_m", "manual_distance_m"), 4),
    ):
        assert [summary[key] for key in keys] == pytest.approx([expected] * 3)
    assert "driven by hand for 20.0 s, over 4.00 m" in page.inner_text("#answer")
    assert "Shaded: driven by hand" in page.inner_text("#control")


def test_a_drive_beside_a_single_sample_is_counted_too(show):
    log = driven()
    log.records(topics.STATUS)[15:20] = [Status(float(t), "running") for t in range(16, 21)]
    sample = make_log(script(steps=1)).samples[0]
    log.add(topics.SAMPLES, 0, sample._replace(arrived=19.0, stamp=20.0))
    page, summary = show(log)
    assert (summary["manual_s"], summary["manual_distance_m"]) == pytest.approx((15, 3))
    figures = [text.replace("\xa0", " ") for text in page.locator("#answer dd").all_inner_texts()]
    assert figures[2:] == ["20.0 s, 4.00 m", "15.0 s, 3.00 m"]


def test_the_film_of_a_drive_counts_its_metres():
    first, *_, last = Film(driven(), speed=200)
    assert np.any(first[250:285, 745:900] != last[250:285, 745:900])
