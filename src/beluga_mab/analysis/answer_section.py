"""The report's first section: the answer, or why there is none."""

from collections.abc import Iterator
from typing import Any

from beluga_mab.analysis import charts, page
from beluga_mab.analysis.line_chart import Axis
from beluga_mab.analysis.log import RunLog
from beluga_mab.analysis.numerals import chance, number, resolved, with_sd
from beluga_mab.analysis.sampling import Sampling
from beluga_mab.common.notes import counted
from beluga_mab.common.records import Level


def answer_section(log: RunLog, sampling: Sampling, summary: dict[str, Any], axis: Axis) -> str:
    """The answer or the evidence, and then the run's main figures."""
    answer = sampling.answer()  # the summary's nine digits are too few for some fields
    parts = _answer(answer, sampling, summary) if answer else _evidence(log, sampling, summary)
    tiles = page.tiles(_figures(summary, sampling.source.unit))
    sightings = "" if sampling.steps else page.grid(charts.sightings_chart(log, axis))
    notes = map(page.note, sampling.source.notes)
    return page.section("answer", "Answer", *parts, tiles, sightings, *notes)


def _answer(answer: dict[str, Any], sampling: Sampling, summary: dict[str, Any]) -> Iterator[str]:
    unit, arm = sampling.source.unit, answer["arm"]
    place = ", ".join(f"{axis} = {answer[axis]:z.2f}" for axis in "xyz").replace("-", "−")
    sense = "minimum" if sampling.minimise else "maximum"
    yield page.note(f"Best estimate of the {sense}: {place} m", "lead")
    if own := sampling.source.describe(arm):
        yield page.note(f"That is {own}", "lead")
    text = (
        f"The search chose among {counted(summary['arms'], 'place')}, called arms. Arm {arm} is "
        f"the best of them with probability {chance(answer['probability'])}. The field there is "
        f"estimated at {with_sd(answer['mean'], answer['sd'], unit)} (one SD)."
    )
    if (shortfall := answer["shortfall"]) is not None:
        low, high = sampling.colour_limits()[0]
        step = min(answer["sd"] / 10 or high - low, (high - low) / 100)
        text += f" Its true value is {resolved(answer['true_value'], step, unit)}, " + (
            f"which misses the best, arm {answer['true_best_arm']}, by {number(shortfall, unit)}."
            if shortfall
            else "and it is indeed the best."
        )
    if changed := summary.get("field_changed_s"):
        text += f" The field changed at {changed:g} s, and the answer is judged by the later one."
    if scale := answer["length_scale_m"]:
        text += f" Values were taken to be alike over {number(scale, 'm')}, the length scale λ."
    yield page.note(text, "plain")
    if masked := summary["masked"]:
        text = f"{counted(len(masked), 'arm')} could not be sampled at the end"
        if arm in masked:
            text += ", the answer among them"
        elif answer["true_best_arm"] in masked:
            text += ", the true best among them"
        yield page.note(f"{text}. The maps cross such arms out.", "plain")


def _evidence(log: RunLog, sampling: Sampling, summary: dict[str, Any]) -> Iterator[str]:
    lack = "no belief was recorded" if sampling.samples else "no sample was taken"
    yield page.note(f"There is no answer: {lack}.", "lead")
    if summary["manual_s"]:
        yield page.note(f"This run was {describe_drive(summary)}.", "plain")
    if reason := summary["reason"]:
        yield page.note(f"Why it ended: {reason.rstrip('.')}.", "plain")
    latest = {part.name: part for _, part in log.health}
    if unwell := [[p.name, p.message] for p in latest.values() if p.level != Level.OK]:
        yield page.table(["Part in trouble at the end", "What it reported"], unwell)


def describe_drive(summary: dict[str, Any]) -> str:
    """Such as `driven by hand for 40.0 s, over 9.30 m`."""
    metres = summary["manual_distance_m"]
    over = "" if metres is None else f", over {number(metres, 'm')}"
    return f"driven by hand for {number(summary['manual_s'], 's')}{over}"


def _figures(summary: dict[str, Any], unit: str) -> Iterator[tuple[str, str]]:
    def both(seconds: str, metres: str) -> str:
        pairs = (summary[seconds], "s"), (summary[metres], "m")
        return ", ".join(
            number(*pair).replace(" ", "\xa0") for pair in pairs if pair[0] is not None
        )

    yield "Samples", number(summary["steps"])
    if summary["steps"]:
        yield "Regret", number(summary["regret"], unit)
    if summary["elapsed_s"]:
        yield "The whole run", both("elapsed_s", "total_distance_m")
    if summary["manual_s"]:
        yield "Driven by hand", both("manual_s", "manual_distance_m")
    if summary["steps"] and summary["time_s"]:
        yield "First sample to last", both("time_s", "distance_m")
        yield "In straight lines", number(summary["straight_distance_m"], "m")
    if summary["time_s"]:
        yield "Mean speed", number(summary["mean_speed_mps"], "m/s", digits=2)
