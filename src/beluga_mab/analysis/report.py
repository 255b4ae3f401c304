"""report.html: one offline page that gives the answer, and then how it was reached."""

import base64
import json
import math
from html import escape
from typing import Any

import numpy as np

from beluga_mab.analysis import charts, drawing, motion, page
from beluga_mab.analysis.log import RunLog, columns
from beluga_mab.analysis.page import number
from beluga_mab.analysis.sampling import Sampling
from beluga_mab.common.records import Health, Level, Phase
from beluga_mab.common.source import Source
from beluga_mab.common.topics import CONFIG, STATUS, WAYPOINT, vehicle_name

MAX_EVENTS = 2000
MAX_PATH_POINTS = 20_000

_REPLAY = (
    '<figure class="replay"><canvas id="film" role="img" aria-label="Replay"></canvas><div>'
    '<div class="controls"><button id="play">Play</button>'
    '<select id="rate" aria-label="Speed"><option>1</option><option selected>8</option>'
    '<option>32</option></select><span>× speed, over</span><select id="ground" aria-label="Map">'
    '</select></div><input id="time" type="range" min="0" value="0" step="any" aria-label="Time">'
    '<dl class="tiles" id="moment"></dl><div class="key" id="fleet"></div></div></figure>'
)


def report(log: RunLog, summary: dict[str, Any]) -> str:
    """The page for a run and its summary."""
    sampling = Sampling(log)
    start = motion.start(log)
    data = json.dumps(_data(log, sampling, start), separators=(",", ":")).replace("<", "\\u003c")
    body = [
        _header(summary),
        _answer(summary, sampling.source),
        _maps(sampling),
        page.section(
            "search",
            "Regret and distance",
            page.note("The true field is not known, so regret is unknown.")
            * (sampling.truth is None),
            page.grid(*charts.search_charts(log, sampling)),
            _vehicles(summary),
        ),
        _tracking(log, summary, start),
        _control(log, summary, start),
        _events(log, start),
        page.section("replay", "Replay", _REPLAY),
        "<details><summary>Configuration</summary>",
        f"<pre>{escape(log.last(CONFIG) or 'It was not recorded.')}</pre></details>",
        f'<div id="tip" hidden></div><script id="data" type="application/json">{data}</script>',
        f"<script>{page.asset('plan.js')}{page.asset('report.js')}</script>",
    ]
    return page.document("Beluga search report", "".join(body))


def _header(summary: dict[str, Any]) -> str:
    keys = ("backend", "policy", "controller", "vehicles", "arms", "seed")
    facts = " · ".join(f"{key} {summary[key]}" for key in keys if summary[key] is not None)
    outcome = summary["outcome"]
    warnings = summary["warnings"]
    style, label = outcome, outcome
    if warnings and outcome == Phase.COMPLETED:
        style = "warned"
        label += f", with {len(warnings)} warning" + "s" * (len(warnings) > 1)
    return (
        f'<header><h1>Beluga search <span class="badge {style}">{label}</span></h1>'
        f"{page.note(facts)}{''.join(page.note(text, 'warning') for text in warnings)}</header>"
    )


def _answer(summary: dict[str, Any], source: Source) -> str:
    answer, unit = summary["answer"], source.unit
    lines = [page.note("There is no answer: no belief was recorded.", "lead")]
    if answer and not summary["steps"]:
        lines = [page.note("There is no answer yet: no sample was taken.", "lead")]
    elif answer:
        place = ", ".join(f"{axis} = {answer[axis]:.2f}" for axis in "xyz").replace("-", "−")
        sense = "minimum" if summary["minimise"] else "maximum"
        text = (
            f"Arm {answer['arm']} is the best of {summary['arms']:,} with probability "
            f"{number(answer['probability'], digits=2)}. The field there is estimated at "
            f"{number(answer['mean'], digits=4)} ± {number(answer['sd'], unit, digits=2)} "
            "(one SD)."
        )
        if answer["shortfall"] is not None:
            text += f" Its true value is {number(answer['true_value'], unit, digits=4)}, " + (
                f"which misses the best, arm {answer['true_best_arm']}, by "
                f"{number(answer['shortfall'], unit)}."
                if answer["shortfall"]
                else "and it is indeed the best."
            )
        if changed := summary.get("field_changed_s"):
            text += (
                f" The field changed at {changed:g} s, and the answer is judged by the later one."
            )
        if answer["length_scale_m"]:
            text += f" The belief's length scale is {number(answer['length_scale_m'], 'm')}."
        lines = [
            page.note(f"Best estimate of the {sense}: {place} m", "lead"),
            page.note(text, "plain"),
        ]
        if own := source.describe(answer["arm"]):
            lines.insert(1, page.note(f"That is {own}", "lead"))
    figures = [
        ("Samples", number(summary["steps"])),
        ("Regret", number(summary["regret"], unit)),
        ("Time", number(summary["time_s"], "s")),
        ("Distance flown", number(summary["distance_m"], "m")),
        ("In straight lines", number(summary["straight_distance_m"], "m")),
        ("Mean speed", number(summary["mean_speed_mps"], "m/s", digits=2)),
    ]
    return page.section(
        "answer", "Answer", *lines, page.tiles(figures), *map(page.note, source.notes)
    )


def _maps(sampling: Sampling) -> str:
    unit = escape(sampling.source.unit and f", in {sampling.source.unit}")
    truth = "the true field" if sampling.changed_at is None else "the later field"
    en_route = any(sample.en_route for sample in sampling.steps)
    titles = {
        "field": f"Path over {'the belief' if sampling.truth is None else truth}",
        "mean": f"Belief: mean{unit}",
        "sd": "Belief: uncertainty (SD)",
        "visits": "Samples near each arm" if en_route else "Visits",
    }
    figures = (
        f'<figure><figcaption>{title}</figcaption><canvas data-map="{name}" role="img" '
        f'aria-label="{title}"></canvas><div class="scale"></div></figure>'
        for name, title in titles.items()
    )
    marks = "◯ the answer" + ("" if sampling.truth is None else " · ★ the true best")
    return page.section(
        "maps",
        "Field, belief and visits",
        page.note(f"From above, with x to the right and y up, in metres. {marks}"),
        '<p id="layers" hidden><label>Arms at a height of <select></select></label></p>',
        page.grid(*figures),
        page.note(
            f"map.csv also has each arm's place in the coordinates of {sampling.source.file}."
        )
        * bool(sampling.file_places),
    )


def _vehicles(summary: dict[str, Any]) -> str:
    columns = {
        "Samples": "steps",
        "Regret": "regret",
        "Flown (m)": "distance_m",
        "Straight (m)": "straight_distance_m",
        "Mean speed (m/s)": "mean_speed_mps",
        "Largest radius (m)": "max_radius_m",
    }
    rows = [
        [figures["name"], *(number(figures[key]) for key in columns.values())]
        for figures in summary.get("per_vehicle", ())
    ]
    return page.table(["Vehicle", *columns], rows) if rows else ""


def _known(summary: dict[str, Any], *figures: tuple[str, str, float, str]) -> str:
    return page.tiles(
        (label, number(summary[key] * factor, unit, digits=3 if unit == "m" else 2))
        for label, key, factor, unit in figures
        if summary.get(key) is not None
    )


def _tracking(log: RunLog, summary: dict[str, Any], start: float) -> str:
    figures = _known(
        summary,
        ("Position error, RMS", "pose_rms_m", 100, "cm"),
        ("Heading error, RMS", "heading_rms_deg", 1, "degrees"),
        ("Longest wait for a pose", "longest_pose_gap_s", 1, "s"),
    )
    unknown = page.note("The true poses are not known, so neither are the errors.")
    return page.section(
        "tracking",
        "Tracking",
        "" if "pose_rms_m" in summary else unknown,
        figures,
        page.grid(*charts.tracking_charts(log, start)),
    )


def _control(log: RunLog, summary: dict[str, Any], start: float) -> str:
    figures = _known(
        summary,
        ("Off the arm in a dwell, RMS", "station_rms_m", 100, "cm"),
        ("Time at a motor's limit", "saturated_fraction", 100, "%"),
        ("Top speed", "max_speed_mps", 1, "m/s"),
        ("Most twist in a tether", "tether_turns", 1, "turns"),
        ("Largest radius", "max_radius_m", 1, "m"),
        ("Wall contacts", "wall_contacts", 1, ""),
        ("Least separation", "min_separation_m", 1, "m"),
    )
    return page.section(
        "control", "Control", figures, page.grid(*charts.control_charts(log, start))
    )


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


def _data(log: RunLog, sampling: Sampling, start: float) -> dict[str, Any]:
    """What the script draws the maps and the replay from."""
    belief = sampling.maps[-1] if sampling.maps else None
    mean, sd = (belief.mean, belief.sd) if belief else (None, None)
    first_truth = None if sampling.changed_at is None else sampling.truth_at(0.0)
    limits = drawing.span(sampling.truth, first_truth, mean)
    answer = sampling.answer() or {}

    def ground(values: Any, stops: tuple[str, ...], limits: tuple[float, float]) -> Any:
        if values is None:
            return None
        shown = [float(f"{value:.5g}") for value in np.nan_to_num(values).tolist()]
        return {"values": shown, "stops": stops, "limits": limits}

    return {
        **drawing.scene(log.tank.radius, sampling.points, log.keep_out),
        "best": answer.get("arm"),
        "trueBest": answer.get("true_best_arm"),
        "truth": ground(sampling.truth, drawing.VALUES, limits),
        "firstTruth": ground(first_truth, drawing.VALUES, limits),
        "changedAt": None if sampling.changed_at is None else sampling.changed_at - start,
        "mean": ground(mean, drawing.VALUES, drawing.span(mean)),
        "sd": ground(sd, drawing.DOUBT, drawing.span(sd)),
        "visits": ground(sampling.visits, drawing.COUNTS, drawing.span(sampling.visits, [0, 1])),
        "steps": [
            (round(sample.stamp - start, 2), int(sample.arm), x, y)
            for sample, (x, y, _) in zip(
                sampling.steps, sampling.places.round(2).tolist(), strict=True
            )
        ],
        "answers": [
            (round(b.stamp - start, 2), int(b.best), number(b.probability, digits=2))
            for b in sampling.beliefs
        ],
        "maps": [(round(b.stamp - start, 2), _bytes(b.mean, limits)) for b in sampling.maps],
        "vehicles": [_vehicle(log, vehicle, start) for vehicle in range(log.vehicles)],
    }


def _bytes(values: Any, limits: tuple[float, float]) -> str:
    levels = (drawing.shares(values, limits) * 255).round().astype(np.uint8)
    return base64.b64encode(levels.tobytes()).decode()


def _vehicle(log: RunLog, vehicle: int, start: float) -> dict[str, Any]:
    path = motion.thinned(motion.in_order(motion.track(log, vehicle)), motion.PATH_STEP)
    path = path[:: len(path) // MAX_PATH_POINTS + 1]
    path["yaw"] = np.unwrap(path["yaw"])
    goals = motion.in_order(log.rows(WAYPOINT, vehicle, "x", "y"))
    for rows in (path, goals):
        rows["stamp"] -= start
    return {
        **drawing.vehicle_style(vehicle),
        "path": columns(path, "stamp", "x", "y", "z", "yaw").round(3).tolist(),
        "goals": columns(goals, "stamp", "x", "y").round(3).tolist(),
    }
