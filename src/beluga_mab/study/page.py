"""The one HTML page of a study, with its figures inside it."""

from base64 import b64encode
from html import escape
from typing import Any

from beluga_mab.analysis import page as parts
from beluga_mab.analysis.origin import date
from beluga_mab.common.notes import Notes, legible
from beluga_mab.common.statistics import with_interval
from beluga_mab.study import titles
from beluga_mab.study.tables import Row, header

_FILES = {
    "results.csv": "the totals",
    "curves.csv": "the curves",
    "differences.csv": "the paired differences",
    "calibration.csv": "stated and true probabilities",
    "trials.csv": "every trial",
}
_TERMS = (
    *("Field", "Arm", "Step", "Policy", "Trial", "Answer", "Shortfall", "Regret"),
    *("Length scale, λ", "True length scale, λ*", "SD", "RMS"),
)
_INTERVALS = (
    "Bands, bars and ± are 95% confidence intervals of the mean over trials. Within a trial every "
    "policy meets the same field and noise, so differences between policies are paired by trial."
)
_UNFINISHED = '<p class="warning unfinished">'


def page(
    title: str, sections: list[tuple[str, str, list[str]]], notes: Notes, files: list[str]
) -> str:
    """A page of sections, each a title, a line of text and pieces of HTML, and links to files."""
    links = "".join(f'<a href="#s{k}">{escape(s[0])}</a>' for k, s in enumerate(sections))
    body = "".join(
        parts.section(
            f"s{k}", "Results" if name == title else name, parts.note(text, "plain"), *own
        )
        for k, (name, text, own) in enumerate(sections)
    )
    unfinished = [
        f"{name}: some flights did not complete, and their figures count. Its first table has them."
        for name, _, pieces in sections
        if any(_UNFINISHED in piece for piece in pieces)
    ]
    told = "".join(
        parts.note(legible(sentence), style)
        for style, sentences in (("warning", notes.warnings + unfinished), ("note", notes.remarks))
        for sentence in dict.fromkeys(sentences)
    )
    top = (
        f"<header><h1>{escape(title)}</h1>{told}"
        f"{parts.note(f'A study by simulation, written {date()}. {_INTERVALS}')}"
        f"{parts.links({name: _FILES.get(name, 'a table') for name in files})}"
        f"<nav>{links if len(sections) > 1 else ''}</nav></header>"
    )
    return parts.document(title, f'{top}<div class="study">{body}</div>{parts.glossary(_TERMS)}')


def image(png: bytes, caption: str, files: list[str]) -> str:
    """A figure, with links to its files."""
    links = " ".join(parts.link(name, name.rpartition(".")[2].upper()) for name in files)
    source = f"data:image/png;base64,{b64encode(png).decode()}"
    return (
        f'<figure><img alt="{escape(titles.in_words(caption))}" src="{source}">'
        f"<figcaption>{links}</figcaption></figure>"
    )


def table(rows: list[Row], caption: str) -> str:
    """A table, under a warning for the policies whose flights did not all complete."""
    names, *body = as_text(rows)
    short = [row for row in rows if "minus" not in row and row.get("completed", 1) < 1]
    policies = escape("; ".join(dict.fromkeys(str(row.get("policy")) for row in short)))
    warning = f"{_UNFINISHED}Some flights did not complete: {policies}.</p>" * bool(short)
    return f"<h3>{escape(caption)}</h3>{warning}{parts.table([*map(titles.title, names)], body)}"


def glossary(meanings: dict[str, str]) -> str:
    """What the tables' columns mean."""
    return parts.definitions(
        {
            titles.title(key): f"{text[0].upper()}{text[1:].replace('_s ', ' ').replace('_', ' ')}."
            for key, text in meanings.items()
        }
    )


def as_text(rows: list[Row]) -> list[list[str]]:
    """The header and rounded cells, with each interval beside its mean."""
    names = [name for name in header(rows) if not name.endswith("_ci95")]
    return [names, *([_cell(row.get(n), row.get(f"{n}_ci95")) for n in names] for row in rows)]


def _cell(value: Any, ci95: float | None) -> str:
    if not isinstance(value, float):
        return "" if value is None else str(value)
    return with_interval(value, ci95)
