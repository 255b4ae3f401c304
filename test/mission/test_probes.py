"""Faulty probes and changing fields, from the mission's arguments to its summary."""

import csv
import itertools
import json
import math
import shutil

import numpy as np
import pytest

from beluga_mab.analysis.report import report
from beluga_mab.cli.main import main
from beluga_mab.common import topics
from beluga_mab.common.errors import InputError
from beluga_mab.mission.arguments import load_config
from beluga_mab.mission.inputs import prepare


def plume(x, y):
    return 21 + 0.5 * math.exp(-((x - 0.7) ** 2 + (y - 0.3) ** 2) / (2 * 0.15**2))


def errors(log):
    values = log.last(topics.ARMS).value
    return np.array([sample.value - values[sample.arm] for sample in log.samples])


def test_a_sound_probe_reads_its_arm_with_the_seeds_noise(flight):
    log = flight("steps:=4", "seed:=7").run().log
    config = load_config(["seed:=7"])
    noise = [config.rng("sensor", s.waypoint, s.arm).standard_normal() for s in log.samples]
    assert errors(log) == pytest.approx(30 * np.array(noise))


def test_a_lagging_probe_catches_up_at_its_own_rate(flight, slope, tmp_path):
    (tmp_path / "s.csv").write_text("arm\n" + "54\n" * 12)
    stay = "policy:=sequence", f"sequence:={tmp_path / 's.csv'}"
    mission = flight(slope, *stay, "sensor.noise_sd:=0", "world.probe_lag:=8").run()
    samples = mission.log.samples
    late = errors(mission.log)[[0, -1]]
    assert late[0] < -0.1
    assert late[1] == pytest.approx(
        late[0] * math.exp((samples[0].stamp - samples[-1].stamp) / 8), abs=0.03
    )


def test_drift_and_rounding_reach_the_samples(flight, table):
    flat = table(lambda x, y: 21.0, side=4)
    faults = "world.probe_drift:=0.05", "world.probe_step:=0.25"
    samples = flight(flat, "sensor.noise_sd:=0", "steps:=6", *faults).run().log.samples
    drifted = [21 + 0.05 * (sample.stamp + sample.arrived) / 2 for sample in samples]
    assert [sample.value for sample in samples] == [round(4 * value) / 4 for value in drifted]


@pytest.mark.parametrize("policy", ["adaptive_ucl", "find"])
def test_a_real_probes_wild_messages_are_left_out_and_counted(flight, real_probes, policy):
    count, rng = itertools.count(1), np.random.default_rng(0)
    real_probes(
        lambda probes, _: probes.add(0, rng.normal(21, 0.05) if next(count) % 25 else -127.0)
    )
    mission = flight("sensor:=/probe", f"policy:={policy}", "steps:=15").run()
    samples = mission.log.samples
    assert [sample.value for sample in samples] == pytest.approx([21] * 15, abs=0.06)
    wild = sum(sample.wild for sample in samples)
    (warning,) = mission.summary["warnings"]
    assert wild > 3
    assert warning.startswith(f"beluga1: left {wild} wild messages of its probe out of")


def test_a_slow_probes_sample_lies_where_its_message_came(flight, real_probes):
    count = itertools.count()

    def send(probes, _):
        if next(count) % 23 == 0:
            probes.add(0, mission.tank.world.state(0).x)

    real_probes(send)
    mission = flight("sensor:=/probe", "policy:=map", "steps:=15")
    samples = mission.run().log.samples
    offsets = np.array([sample.x - sample.value for sample in samples])
    stamps, x = mission.log.table(topics.ODOMETRY, 0, "x").T
    middles = np.interp([sample.stamp - 0.5 for sample in samples], stamps, x)
    assert np.diff([sample.stamp for sample in samples]).mean() == pytest.approx(2.3, abs=0.1)
    assert offsets.std() < 0.7 * (middles - [sample.value for sample in samples]).std()


def test_wild_readings_are_named_in_the_terminal_summary_and_report(tmp_path, table, capsys):
    run = tmp_path / "run"
    words = table(plume, side=7), "sensor.noise_sd:=0.01", "world.probe_glitches:=0.1"
    words += "policy:=map", "steps:=40", "vision:=ideal"
    assert main(["simulate", *words, f"out:={run}"]) == 0

    def named():
        warnings = json.loads((run / "summary.json").read_text())["warnings"]
        (warning,) = (text for text in warnings if "wild" in text)
        assert f"warning: {warning}" in capsys.readouterr().out
        assert warning.partition("'")[0] in (run / "report.html").read_text()

    named()
    shutil.rmtree(run / "bag")  # so that they can only come from the journal
    assert main(["simulate", f"resume:={run}", "steps:=41"]) == 0
    named()


@pytest.mark.parametrize("policy", ["adaptive_ucl", "map"])
def test_each_sample_is_scored_by_the_field_of_its_time(tmp_path, slope, policy):
    words = slope, "world.field_change:=15", "sensor.noise_sd:=0", "time_budget:=30"
    assert (
        main(["simulate", *words, f"policy:={policy}", "vision:=ideal", f"out:={tmp_path}/r"]) == 0
    )
    summary = json.loads((tmp_path / "r/summary.json").read_text())
    arms = list(csv.DictReader((tmp_path / "r/map.csv").read_text().splitlines()))
    rows = list(csv.DictReader((tmp_path / "r/samples.csv").read_text().splitlines()))
    edge = max(float(arm["x"]) for arm in arms)
    for row in rows:
        stamp, side = float(row["stamp"]), 1 if float(row["stamp"]) < 15 else -1
        at_arm = 20.5 + side * float(arms[int(row["arm"])]["x"]) / (2 * edge)
        assert float(row["regret"]) == pytest.approx(21 - at_arm)
        assert 15 <= stamp < 16 or float(row["value"]) == pytest.approx(at_arm, abs=0.15)
    assert summary["regret"] == pytest.approx(sum(float(row["regret"]) for row in rows))
    assert summary["field_changed_s"] == 15
    assert float(arms[summary["answer"]["true_best_arm"]]["x"]) == pytest.approx(-edge)


def test_a_change_that_the_search_does_not_live_to_see_changes_nothing(flight):
    changed, plain = (
        flight("steps:=3", *w).run().summary for w in (["world.field_change:=99"], [])
    )
    assert changed | {"wall_s": 0} == plain | {"wall_s": 0}


@pytest.mark.parametrize(("words", "unit"), [((), "°C"), (("sensor.unit:=<b>K",), "<b>K")])
def test_the_unit_reaches_the_summary_and_the_report(flight, slope, words, unit):
    mission = flight(slope, "steps:=2", *words).run()
    page = report(mission.log, mission.summary)
    assert mission.summary["unit"] == unit
    assert f"{unit.replace('<b>', '&lt;b&gt;')} (one SD)" in page
    assert "<b>K" not in page


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["sensor:=/probe", "world.probe_lag:=3"], "are the virtual probe's"),
        (["sensor:=/probe", "world.field_change:=3"], "only the virtual field"),
        (["policy:=find", "field.spacing:=0.06"], "more than the 5,000"),
    ],
)
def test_what_the_virtual_probe_cannot_do_is_refused(words, cause):
    with pytest.raises(InputError, match=cause):
        prepare(load_config(words))
