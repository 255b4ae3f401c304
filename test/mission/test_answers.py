"""Whether the answer of `simulate` can be trusted, on fields and probes that mislead."""

import itertools
import json
import math

import pytest

from beluga_mab.cli.main import main
from beluga_mab.sensing.probes import Reading
from beluga_mab.sensing.virtual_field import VirtualField


def bump(x, y, centre, width):
    return math.exp(-(math.dist((x, y), centre) ** 2) / (2 * width**2))


def two_peaks(x, y):
    return 0.7 * bump(x, y, (0.24, 0.31), 0.2) + bump(x, y, (0.8, 0.75), 0.09)


def plume(x, y):
    return 21 + 0.5 * bump(x, y, (10 / 14, 4 / 14), 0.12)


@pytest.fixture
def simulate(tmp_path):
    def run(*words):
        assert main(["simulate", "vision:=ideal", *words, f"out:={tmp_path / 'run'}"]) == 0
        summary = json.loads((tmp_path / "run/summary.json").read_text())
        return summary["answer"], " ".join(summary["warnings"])

    return run


@pytest.mark.parametrize(
    ("policy", "seed"), [("adaptive_ucl", 0), ("adaptive_ucl", 1), ("find", 0)]
)
def test_a_precise_probe_does_not_stop_on_the_lesser_peak(simulate, table, policy, seed):
    words = "sensor.noise_sd:=0.005", "stop_probability:=0.9"
    answer, _ = simulate(table(two_peaks), f"policy:={policy}", f"seed:={seed}", *words)
    assert answer["shortfall"] < 0.05  # the lesser peak falls short by 0.2


@pytest.mark.parametrize("wild", [0.0, 85.0, -127.0])
def test_one_wild_reading_is_named_and_does_no_harm(simulate, table, monkeypatch, wild):
    read, count = VirtualField.read, itertools.count()
    monkeypatch.setattr(
        VirtualField, "read", lambda *args: Reading(wild) if next(count) == 7 else read(*args)
    )
    answer, warnings = simulate(table(plume), "sensor.noise_sd:=0.01", "steps:=60")
    assert answer["shortfall"] == 0
    assert f"a wild reading, {wild:g}" in warnings


@pytest.mark.parametrize(("policy", "lag"), [("adaptive_ucl", 3), ("adaptive_ucl", 8), ("find", 8)])
def test_a_lagging_probe_finds_the_source(simulate, table, policy, lag):
    words = f"policy:={policy}", f"world.probe_lag:={lag}", "time_budget:=240"
    answer, warnings = simulate(table(plume), "sensor.noise_sd:=0.01", *words)
    assert answer["shortfall"] == 0
    assert warnings.count("seems to lag") == 1


@pytest.mark.parametrize("policy", ["adaptive_ucl", "find"])
def test_a_drifting_probe_finds_no_source_where_there_is_none(simulate, table, policy):
    words = f"policy:={policy}", f"world.probe_drift:={0.1 / 60}", "time_budget:=240"
    answer, warnings = simulate(table(lambda x, y: 21.0), "sensor.noise_sd:=0.01", *words)
    assert answer["probability"] < 0.3
    assert "drift" in warnings
