"""report.html: one offline page that gives any trouble, the answer, and how it was reached."""

import json
import math
from collections.abc import Sequence
from html import escape
from typing import Any

from beluga_mab.analysis import charts, page
from beluga_mab.analysis.answer_section import answer_section
from beluga_mab.analysis.line_chart import Axis
from beluga_mab.analysis.log import RunLog
from beluga_mab.analysis.map_sections import maps_section, replay_section
from beluga_mab.analysis.numerals import number
from beluga_mab.analysis.origin import Origin
from beluga_mab.analysis.plan_data import plan_data
from beluga_mab.analysis.sampling import Sampling
from beluga_mab.analysis.warnings import Trouble, list_troubles
from beluga_mab.common.notes import counted
from beluga_mab.common.records import Health, Level, Phase
from beluga_mab.common.topics import CONFIG, STATUS, vehicle_name

MAX_EVENTS = 2000

_BACKENDS = {"sim": "In the simulator", "tank": "On the tank"}
_FILES = {
    "answer.csv": "the answer",
    "map.csv": "every arm",
    "samples.csv": "every sample",
    "summary.json": "all the figures",
}
_TERMS = (
    *("Field", "Arm", "Step", "Policy", "Belief", "Answer", "Shortfall", "Regret"),
    *("Length scale, λ", "SD", "RMS", "Waypoint", "Dwell", "Pose", "Sighting", "Seed"),
)


def report(log: RunLog, summary: dict[str, Any], origin: Origin | None = None) -> str:
    """The page for a run and its summary."""
    origin = origin or Origin()
    sampling, troubles = Sampling(log), list_troubles(log, summary)
    by_step, by_time = charts.axes(log, sampling, troubles)
    data = plan_data(log, sampling, troubles)
    as_json = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
    title = f"Beluga search: {origin.name}" if origin.name else "Beluga search"
    body = [
        _header(title, origin, summary, troubles),
        answer_section(log, sampling, summary, by_time),
        maps_section(sampling, data),
        _search(log, sampling, summary, by_step) if sampling.steps else "",
        _tracking(log, summary, by_time),
        _control(log, summary, by_time),
        _events(log, by_time.zero),
        replay_section(sampling, data),
        page.glossary(_TERMS),
        "<details><summary>Configuration</summary>",
        f"<pre>{escape(log.last(CONFIG) or 'It was not recorded.')}</pre></details>",
        f'<div id="tip" hidden></div><script id="data" type="application/json">{as_json}</script>',
        *(f"<script>{page.asset(name)}</script>" for name in ("plan.js", "report.js")),
    ]
    return page.document(title, "".join(body))


def _header(
    title: str, origin: Origin, summary: dict[str, Any], troubles: Sequence[Trouble]
) -> str:
    backend, seed = summary["backend"], summary["seed"]
    facts = [
        backend and _BACKENDS.get(str(backend), str(backend)),
        origin.date,
        counted(summary["vehicles"], "vehicle"),
        f"seeking the {'lowest' if summary['minimise'] else 'highest'} value",
        summary["policy"] and f"sampled by the policy {summary['policy']}",
        summary["controller"] and f"steered by the law {summary['controller']}",
        None if seed is None else f"seed {seed}",
    ]
    style, label = summary["outcome"], page.outcome(summary)
    if troubles and style == Phase.COMPLETED:
        style = "warned"
    warnings = (
        f'<p class="warning" data-number="{index}">{escape(trouble.text)}</p>'
        for index, trouble in enumerate(troubles, 1)
    )
    marked = "A warning's number marks when it arose on the charts, and where on the first map."
    return (
        f'<header><h1>{escape(title)} <span class="badge {style}">{label}</span></h1>'
        f"{''.join(warnings)}{page.note(marked) * any(trouble.moments for trouble in troubles)}"
        f"{page.note(' · '.join(filter(None, facts)))}{page.links(_FILES)}</header>"
    )


def _search(log: RunLog, sampling: Sampling, summary: dict[str, Any], axis: Axis) -> str:
    unit = sampling.source.unit and f" ({sampling.source.unit})"
    columns = {
        "Samples": "steps",
        f"Regret{unit}": "regret",
        "Flown (m)": "distance_m",
        "In straight lines (m)": "straight_distance_m",
        "Mean speed (m/s)": "mean_speed_mps",
        "Furthest from the centre (m)": "max_radius_m",
    }
    rows = [
        [figures["name"], *(number(figures[key]) for key in columns.values())]
        for figures in summary.get("per_vehicle", ())
    ]
    return page.section(
        "search",
        "Regret and distance",
        page.note("The true field is not known, so regret is unknown.") * (sampling.truth is None),
        page.grid(*charts.search_charts(log, sampling, axis)),
        page.table(["Vehicle", *columns], rows) if rows else "",
    )


def _known(summary: dict[str, Any], *figures: tuple[str, str, float, str]) -> str:
    return page.tiles(
        (label, number(summary[key] * factor, unit, digits=3 if unit == "m" else 2))
        for label, key, factor, unit in figures
        if summary.get(key) is not None
    )


def _tracking(log: RunLog, summary: dict[str, Any], axis: Axis) -> str:
    figures = _known(
        summary,
        ("Position error, RMS", "pose_rms_m", 100, "cm"),
        ("Heading error, RMS", "heading_rms_deg", 1, "degrees"),
        ("Longest wait for a pose", "longest_pose_gap_s", 1, "s"),
    )
    unknown = page.note("The true poses are not known, so neither are the errors.")
    drawn = charts.tracking_charts(log, axis)
    if summary["steps"]:  # otherwise it stands in place of the answer
        drawn.append(charts.sightings_chart(log, axis))
    return page.section(
        "tracking",
        "Tracking",
        "" if "pose_rms_m" in summary else unknown,
        figures,
        page.grid(*drawn) if any(drawn) else page.note("No pose was estimated."),
    )


def _control(log: RunLog, summary: dict[str, Any], axis: Axis) -> str:
    figures = _known(
        summary,
        ("Off the arm while sampling, RMS", "station_rms_m", 100, "cm"),
        ("Time at a motor's limit", "saturated_fraction", 100, "%"),
        ("Top speed", "max_speed_mps", 1, "m/s"),
        ("Most twist in a tether", "tether_turns", 1, "turns"),
        ("Furthest from the centre", "max_radius_m", 1, "m"),
        ("Wall contacts", "wall_contacts", 1, ""),
        ("Least separation", "min_separation_m", 1, "m"),
    )
    return page.section("control", "Control", figures, page.grid(*charts.control_charts(log, axis)))


def _health(log: RunLog) -> list[tuple[float, Health]]:
    """Changes of health, less the faults of starting up that had cleared when the search began."""
    began = next(
        (s.stamp + 1e-6 for s in log.records(STATUS) if s.phase == Phase.RUNNING), -math.inf
    )
    early = {part.name: (stamp, part) for stamp, part in log.health if stamp <= began}
    lasting = [(stamp, part) for stamp, part in early.values() if part.level != Level.OK]
    return lasting + [(stamp, part) for stamp, part in log.health if stamp > began]


def _events(log: RunLog, start: float) -> str:
    entries = [
        (e.stamp, vehicle_name(e.vehicle) if e.vehicle >= 0 else "search", e.kind, e.text)
        for e in log.events
    ]
    entries += [(at, p.name, Level(p.level).name.lower(), p.message) for at, p in _health(log)]
    entries.sort(key=lambda entry: entry[0])
    rows = [
        [f"{max(stamp - start, 0):.1f}", source, str(kind).replace("_", " "), str(text)]
        for stamp, source, kind, text in entries[:MAX_EVENTS]
    ]
    more = f"These are the first {MAX_EVENTS:,} of {len(entries):,}; `analyze --csv` exports more."
    return page.section(
        "events",
        "Events",
        page.table(["Time (s)", "Source", "Kind", "What"], rows) if rows else page.note("None."),
        page.note(more) if len(entries) > MAX_EVENTS else "",
    )
