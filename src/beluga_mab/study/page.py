"""The one HTML page of a study, with its figures inside it."""

from base64 import b64encode
from html import escape
from typing import Any
from urllib.parse import quote

from beluga_mab.common.notes import Notes, legible
from beluga_mab.common.statistics import with_interval
from beluga_mab.study.tables import Row, header

_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1c2430; max-width: 100rem; margin: 2rem auto;
  padding: 0 1rem }
figure { display: inline-block; max-width: 100%; margin: 0 0 1rem; vertical-align: top }
figcaption { font-size: .8rem; text-align: right }
img { max-width: 100%; vertical-align: top }
.warning { background: #fff4d6; border-left: 4px solid #c98a00; padding: .4rem .7rem }
.glossary { font-size: .85rem; max-width: 70rem }
nav a { margin-right: 1rem }
.table { overflow: auto; max-height: 40rem; margin: 1rem 0 }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
caption { text-align: left; font-weight: 600 }
th, td { padding: .2rem .7rem; border-bottom: 1px solid #d8dde3; text-align: right;
  white-space: nowrap }
"""


def page(
    title: str, sections: list[tuple[str, str, list[str]]], notes: Notes, files: list[str]
) -> str:
    """A page of sections, each a title, a line of text and pieces of HTML, and links to files."""
    links = "".join(f'<a href="#s{k}">{escape(s[0])}</a>' for k, s in enumerate(sections))
    body = "".join(
        f'<h2 id="s{k}">{escape(name)}</h2>' * (name != title)
        + "\n".join([f"<p>{escape(text)}</p>", *pieces])
        for k, (name, text, pieces) in enumerate(sections)
    )
    told = "".join(
        f'<p class="{style}">{escape(legible(sentence))}</p>'
        for style, sentences in (("warning", notes.warnings), ("remark", notes.remarks))
        for sentence in dict.fromkeys(sentences)
    )
    return (
        '<!doctype html><html lang="en"><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{escape(title)}</title><style>{_STYLE}</style><h1>{escape(title)}</h1>{told}"
        "<p>Bands, bars and ± are 95% confidence intervals of the mean over trials. "
        "Within a trial every policy meets the same field and noise, so differences between "
        "policies are paired by trial.</p>"
        f"<nav>{links if len(sections) > 1 else ''}</nav>{body}"
        f"<p>{'All of it as CSV: ' * bool(files)}{', '.join(map(_link, files))}</p></html>\n"
    )


def image(png: bytes, caption: str, files: list[str]) -> str:
    """A figure, with links to its files."""
    links = " ".join(_link(name, name.rpartition(".")[2].upper()) for name in files)
    source = f"data:image/png;base64,{b64encode(png).decode()}"
    return (
        f'<figure><img alt="{escape(caption)}" src="{source}">'
        f"<figcaption>{links}</figcaption></figure>"
    )


def _link(file: str, text: str = "") -> str:
    return f'<a href="{quote(file)}">{escape(text or file)}</a>'


def table(rows: list[Row], caption: str) -> str:
    """A table."""
    names, *body = as_text(rows)
    head = "".join(f"<th>{escape(name)}" for name in names)
    lines = "".join("<tr>" + "".join(f"<td>{escape(cell)}" for cell in row) for row in body)
    return (
        f'<div class="table"><table><caption>{escape(caption)}</caption>'
        f"<tr>{head}{lines}</table></div>"
    )


def glossary(meanings: dict[str, str]) -> str:
    """What the tables' columns mean."""
    entries = (f"<code>{escape(name)}</code> is {escape(text)}." for name, text in meanings.items())
    return f'<p class="glossary">{" ".join(entries)}</p>'


def as_text(rows: list[Row]) -> list[list[str]]:
    """The header and rounded cells, with each interval beside its mean."""
    names = [name for name in header(rows) if not name.endswith("_ci95")]
    return [names, *([_cell(row.get(n), row.get(f"{n}_ci95")) for n in names] for row in rows)]


def _cell(value: Any, ci95: float | None) -> str:
    if not isinstance(value, float):
        return "" if value is None else str(value)
    return with_interval(value, ci95)
