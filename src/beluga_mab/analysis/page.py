"""The parts of an offline HTML page: frame, notes, tables and links. All text is escaped here."""

from collections.abc import Iterable, Mapping, Sequence
from html import escape
from pathlib import Path
from typing import Any
from urllib.parse import quote

from beluga_mab.analysis.numerals import number as number
from beluga_mab.analysis.terms import TERMS
from beluga_mab.common.notes import counted, legible
from beluga_mab.common.records import Phase

ASSETS = Path(__file__).with_name("assets")

_POLICY = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:"


def asset(name: str) -> str:
    """The text of a script or a style sheet."""
    return (ASSETS / name).read_text("utf-8")


def document(title: str, body: str) -> str:
    """A whole page, which can load nothing from anywhere."""
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        f'<link rel="icon" href="data:,"><title>{escape(title)}</title>'
        f"<style>{asset('theme.css')}{asset('report.css')}</style></head>\n"
        f"<body><main>{body}</main></body></html>\n"
    )


def section(name: str, title: str, *parts: str) -> str:
    """A titled part of the page."""
    return f'\n<section id="{name}"><h2>{escape(title)}</h2>{"".join(parts)}</section>'


def note(text: str, style: str = "note") -> str:
    """A paragraph."""
    return f'<p class="{style}">{escape(text)}</p>'


def grid(*figures: str) -> str:
    """Figures side by side."""
    return f'<div class="grid">{"".join(figures)}</div>'


def tiles(figures: Iterable[tuple[str, str]]) -> str:
    """A row of labelled figures."""
    items = (f"<div><dt>{escape(k)}</dt><dd>{escape(v)}</dd></div>" for k, v in figures)
    return f'<dl class="tiles">{"".join(items)}</dl>'


class Html(str):
    """Markup, which a table does not escape."""


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """A table of text."""

    def cells(tag: str, row: Sequence[str]) -> str:
        texts = (cell if isinstance(cell, Html) else escape(cell) for cell in row)
        return f"<tr>{''.join(f'<{tag}>{text}</{tag}>' for text in texts)}</tr>"

    head, body = cells("th", header), "".join(cells("td", row) for row in rows)
    return f'<div class="table"><table><thead>{head}</thead><tbody>{body}</tbody></table></div>'


def link(file: str, text: str = "") -> str:
    """A link to a file in the page's folder."""
    return f'<a href="{quote(file, errors="surrogateescape")}">{escape(legible(text or file))}</a>'


def links(files: Mapping[str, str]) -> str:
    """Links to the files beside the page, each with what it holds, and to the glossary."""
    named = ", ".join(f"{link(file)} ({escape(what)})" for file, what in files.items())
    data = f"Data: {named}. " * bool(files)
    return f'<p class="note">{data}<a href="#words">What the words mean</a>.</p>'


def definitions(meanings: Mapping[str, str]) -> str:
    """Words, each with its meaning."""
    items = (f"<div><dt>{escape(k)}</dt><dd>{escape(v)}</dd></div>" for k, v in meanings.items())
    return f'<dl class="words">{"".join(items)}</dl>'


def glossary(terms: Iterable[str]) -> str:
    """A section that explains some of `TERMS`."""
    return section("words", "What the words mean", definitions({t: TERMS[t] for t in terms}))


def outcome(summary: Mapping[str, Any]) -> str:
    """A run's outcome in a few words. `completed` never stands alone if something went wrong."""
    count = len(summary["warnings"]) * (summary["outcome"] == Phase.COMPLETED)
    return str(summary["outcome"]) + f", with {counted(count, 'warning')}" * bool(count)
