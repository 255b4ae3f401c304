"""The report's maps and its replay, as markup that report.js then draws in."""

from collections.abc import Sequence
from html import escape
from typing import Any

from beluga_mab.analysis import page
from beluga_mab.analysis.sampling import Sampling


def maps_section(sampling: Sampling, data: dict[str, Any]) -> str:
    """The path and the final maps. `data` is from `plan_data`."""
    truth = "the true field" if sampling.changed_at is None else "the later field"
    en_route = any(sample.en_route for sample in sampling.steps)
    values = _values(sampling)
    titles = {"field": ("Path", "")}
    if data["truth"] or data["mean"]:
        titles["field"] = f"Path over {truth if data['truth'] else 'the belief'}", values
    if sampling.samples:
        titles |= {
            "mean": ("Belief: estimated field", values),
            "sd": ("Belief: uncertainty", f"One SD{_unit(sampling)}; darker is less sure"),
            "visits": ("Samples near each arm" if en_route else "Samples at each arm", "A count"),
        }
    figures = (
        f'<figure><figcaption>{title}<span class="height"></span><small>{escape(about)}</small>'
        f'</figcaption><canvas data-map="{name}" role="img" aria-label="{title}"></canvas>'
        '<div class="scale"></div></figure>'
        for name, (title, about) in titles.items()
    )
    layers = ""
    if len(data["heights"]) > 1:
        shown = data["layer"][data["best"] or 0]
        options = [
            (_height(z), _height(z) + _holds(data, k)) for k, z in enumerate(data["heights"])
        ]
        select = _select("layer", "Height", options, shown)
        layers = (
            f'<p id="layers"><label>The arms lie at {len(options)} heights. Show those at {select}'
            "</label> A path at another height is faint.</p>"
        )
    places = f"map.csv also has each arm's place in the coordinates of {sampling.source.file}."
    return page.section(
        "maps",
        "Field, belief and samples" if sampling.samples else "Path",
        page.note(
            "The tank from above. Each square is an arm; point at or tap one for its values."
        ),
        layers,
        _key(data, star=data["trueBest"] is not None),
        page.grid(*figures),
        page.note(places) * bool(sampling.file_places),
    )


def replay_section(sampling: Sampling, data: dict[str, Any]) -> str:
    """The run again, under a slider."""
    grounds = [("the belief",) * 2] * bool(data["mean"])
    grounds += [("the true field",) * 2] * bool(data["truth"])
    rates = _select("rate", "Speed", [(rate, f"{rate}× speed") for rate in ("1", "8", "32")], 1)
    controls = rates + _select("ground", "Map", grounds or [("the tank",) * 2], 0, "over ")
    if len(data["heights"]) > 1:
        names = [vehicle["name"] for vehicle in data["vehicles"]]
        options = [(name, f"the height of {name}") for name in names]
        options += [(_height(z),) * 2 for z in data["heights"]]
        controls += _select("depth", "Height", options, 0, "at ")
    extras = ["◇ a vehicle's waypoint", "• a sample"]
    extras += ["A hollow hull is at another height"] * (len(data["heights"]) > 1)
    return page.section(
        "replay",
        "Replay",
        '<div class="replay"><figure><figcaption><span id="shown"></span><span class="height">'
        f"</span><small>{escape(_values(sampling)) * bool(grounds)}</small></figcaption>"
        '<canvas id="film" role="img" aria-label="Replay"></canvas><div class="scale"></div>'
        f'</figure><div><div class="controls"><button id="play">Play</button>{controls}</div>'
        f'<input id="time" type="range" min="0" max="{data["end"]}" value="{data["end"]}" '
        'step="any" aria-label="Time" autocomplete="off"><dl class="tiles" id="moment"></dl>'
        f'<p id="latest" class="warning" hidden></p>{_key(data, star=False, extras=extras)}'
        "</div></div>",
    )


def _unit(sampling: Sampling) -> str:
    return sampling.source.unit and f", in {sampling.source.unit}"


def _values(sampling: Sampling) -> str:
    best = "lowest (dark)" if sampling.minimise else "highest (yellow)"
    return f"Values{_unit(sampling)}; the {best} is best"


def _height(z: float) -> str:
    return f"{z:.2f} m"


def _holds(data: dict[str, Any], layer: int) -> str:
    arms = {"the answer": data["best"], "the true best": data["trueBest"]}
    held = [name for name, arm in arms.items() if arm is not None and data["layer"][arm] == layer]
    return f", with {' and '.join(held)}" if held else ""


def _select(
    name: str, label: str, options: Sequence[tuple[str, ...]], chosen: int, prefix: str = ""
) -> str:
    """Without autocomplete, a browser that comes back to the page does not alter the choice."""
    items = (
        f'<option value="{value}"{" selected" * (index == chosen)}>{prefix}{text}</option>'
        for index, (value, text) in enumerate(options)
    )
    return f'<select id="{name}" aria-label="{label}" autocomplete="off">{"".join(items)}</select>'


def _key(data: dict[str, Any], *, star: bool, extras: Sequence[str] = ()) -> str:
    """What the marks mean. The script puts the vehicles first."""
    present = {
        "◯ the answer": data["best"] is not None,
        "★ the true best": star,
        "✕ an arm that is left out": any(arms for _, arms in data["masks"]),
        "▨ a keep-out zone": data["keepOut"],
        '<span class="flag">1</span> where that warning arose': data["flags"],
    }
    entries = [text for text, shown in present.items() if shown] + list(extras)
    return f'<div class="key fleet">{"".join(f"<span>{text}</span>" for text in entries)}</div>'
