"""Rewrite the tables of docs/reference.md from the code."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from beluga_mab.common.node_settings import NodeSettings
from beluga_mab.common.settings import Settings
from beluga_mab.common.topics import SERVICES, TOPICS
from beluga_mab.components.planner import Planner
from beluga_mab.components.settings import SETTINGS_OF
from beluga_mab.mission.arguments import SHORTHANDS
from beluga_mab.mission.config import Config
from beluga_mab.sim.fault_settings import Fault
from beluga_mab.vehicle.settings import Profile

PAGE = Path(__file__).parents[1] / "docs" / "reference.md"
_BOUNDS = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "exclusiveMaximum": "<"}


def _table(header: str, rows: list[list[str]]) -> str:
    lines = [header.split(","), ["---"] * len(header.split(",")), *rows]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in lines)


def _range(schema: dict) -> Iterator[str]:
    for branch in schema.get("anyOf", [schema]):
        yield from (f"{sign} {branch[key]:g}" for key, sign in _BOUNDS.items() if key in branch)
        yield from (f"`{choice}`" for choice in branch.get("enum", []))


def _parameters(model: type[Settings]) -> str:
    rows = []
    for name, schema in model.model_json_schema()["properties"].items():
        if "$ref" not in schema:
            default = f"`{json.dumps(schema['default'])}`" if "default" in schema else "required"
            limits = ", ".join(_range(schema))
            rows.append([f"`{name}`", default, schema["unit"], limits, schema["description"]])
    return _table("Name,Default,Unit,Range,Meaning", rows)


def _all_parameters() -> str:
    text = _parameters(Config)
    for name, field in Config.model_fields.items():
        if isinstance(field.default, Settings):
            summary = type(field.default).__doc__.splitlines()[0]
            text += f"\n### `{name}`\n\n{summary}\n\n{_parameters(type(field.default))}"
    text += f"\n### Each of `faults`\n\n{_parameters(Fault)}"
    return text + f"\n### A `profile` file\n\n{_parameters(Profile)}"


def _of_nodes() -> str:
    """A section that a node takes whole is named once."""
    rows, everything = [], Config.declarations().keys()
    for node, kind in SETTINGS_OF.items():
        keys = kind.declarations().keys()
        partial = {key.partition(".")[0] for key in everything - keys}
        names = dict.fromkeys(
            key if "." not in key or (group := key.partition(".")[0]) in partial else f"{group}.*"
            for key in kind.declarations()
            if key not in NodeSettings.declarations()
        )
        own = f"{kind.own_section}.*"
        others = ", ".join(f"`{name}`" for name in names if name != own)
        rows.append([f"`{node}`", f"`{own}`" * (own in names), others])
    return _table("Node,Without their prefix,Under their full names", rows)


def updated(page: str) -> str:
    """The page with each marked table made afresh."""
    tables = {
        "topics": _table(
            "Topic,Type,QoS,In the bag,Meaning",
            [
                [f"`{t.pattern}`", f"`{t.type}`", t.qos, "yes" * t.recorded, t.meaning]
                for t in TOPICS
            ],
        ),
        "services": _table(
            "Service,Meaning", [[f"`{name}`", getattr(Planner, name).__doc__] for name in SERVICES]
        ),
        "shorthands": _table(
            "Argument,Stands for", [[f"`{a}`", f"`{b}`"] for a, b in SHORTHANDS.items()]
        ),
        "nodes": _of_nodes(),
        "parameters": _all_parameters(),
    }
    marked = re.compile(r"(<!-- (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)
    return marked.sub(lambda match: f"{match[1]}{tables[match[2]]}\n{match[3]}", page)


if __name__ == "__main__":
    PAGE.write_text(updated(PAGE.read_text()))
