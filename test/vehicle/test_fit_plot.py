"""prediction.png shows the part of a log in which the vehicle moves."""

import numpy as np
import pytest
from vehicle.logbook import as_run, drive
from vehicle.rig import NIMBLE

from beluga_mab.vehicle.identification.fit_plot import MAX_RUNS, MAX_SHOWN_S, draw_predictions
from beluga_mab.vehicle.identification.prediction import cut_windows, predict, predict_lab


def parked(row, start, seconds):
    rows = np.tile([*row[:5], 0, 0, 0], (round(seconds / 0.06), 1))
    rows[:, 0] = start + 0.06 * np.arange(len(rows))
    rows[:, 1:5] += np.random.default_rng(0).normal(0, 0.005, (len(rows), 4))
    return rows


def outing(before, seconds, after=0, *, gap_every=None):
    """A wait, a drive and another wait. Also the rows of the drive alone."""
    rows = drive(0, seconds=seconds)
    rows[:, 0] += before
    if gap_every:
        rows = rows[rows[:, 0] % gap_every > 0.5]
    waits = parked(rows[0], 0, before), parked(rows[-1], before + seconds, after)
    return np.vstack([waits[0], rows, waits[1]]), rows


def drawn(*logs):
    runs = [as_run(rows)._replace(name=f"log{k}") for k, rows in enumerate(logs)]
    windows = cut_windows(runs)
    predictions = {"lab": predict_lab(windows), "fitted": predict(NIMBLE, windows)}
    return draw_predictions(runs, windows, predictions).axes


@pytest.mark.parametrize(
    ("before", "after", "gap_every"), [(70, 0, 5), (70, 90, 2), (900, 0, None)]
)
def test_a_drive_after_a_wait_is_plotted_whole_and_the_wait_is_not(before, after, gap_every):
    log, driven = outing(before, 40, after, gap_every=gap_every)
    plan, heading, _ = drawn(log)
    assert set(driven[:, 1]) <= set(plan.lines[0].get_xdata())
    time = heading.lines[0].get_xdata()
    assert before - 4 < np.nanmin(time) < np.nanmax(time) < before + 44
    assert np.nanmax(np.diff(time)) < 0.26, "a line crosses a gap"
    assert ("without a gap" in plan.get_title("left")) == bool(gap_every)
    if gap_every != 2:
        assert np.ptp(heading.lines[2].get_xdata()) > 35


def test_of_a_long_drive_a_stretch_is_shown_and_named():
    plan, heading, _ = drawn(outing(0, 400)[0])
    assert np.ptp(heading.lines[0].get_xdata()) == pytest.approx(MAX_SHOWN_S, abs=5)
    assert plan.get_title("left").endswith("s of 400 s")


def test_a_drive_that_is_all_gaps_is_chosen_before_runs_that_stand_still():
    still = parked(drive(0, seconds=1)[0], 0, 20)
    axes = drawn(*[still] * MAX_RUNS, outing(5, 20, gap_every=2)[0])
    assert axes[-3].get_title("left").startswith(f"log{MAX_RUNS}")
    assert np.ptp(axes[1].lines[0].get_xdata()) > 19
