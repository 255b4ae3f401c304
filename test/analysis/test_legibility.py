"""Every page can be read without the manual: on a phone, in the dark, and whatever its values."""

import itertools
import os
import re
import time
from urllib.parse import unquote

import cv2
import numpy as np
import pytest
from analysis.browsing import colour_at, point_at
from analysis.made_up import make_bag, make_log, script

from beluga_mab.analysis import drawing
from beluga_mab.analysis.numerals import chance, resolved, with_sd
from beluga_mab.cli.main import main
from beluga_mab.common import topics
from beluga_mab.common.notes import Notes
from beluga_mab.study import page as study_page

SMALLEST_TEXT = """() => Math.min(...[...document.querySelectorAll("main *:not(script, title)")]
  .filter((node) => node.checkVisibility() && [...node.childNodes].some((c) => c.data?.trim()))
  .map((node) => parseFloat(getComputedStyle(node).fontSize) * (node.getScreenCTM?.().a ?? 1)))"""
CLIPPED = """() => [...document.querySelectorAll(".chart text, .scale span")].filter((node) => {
  const [own, room] = [node, node.closest("figure")].map((each) => each.getBoundingClientRect());
  return own.left < room.left - 1 || own.right > room.right + 1;
}).map((node) => node.textContent)"""

# Machado, Oliveira and Fernandes (2009), on linear RGB: without the L, the M and the S cones.
DICHROMATS = [
    [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
]


def value_of(text):
    return float(text.replace(",", "").replace("−", "-"))


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    runs = {"monday #1": script(steps=6, vehicles=3, start=1.8e9), "tuesday": script(steps=2)}
    bags = [make_bag(folder / name / "bag", run) for name, run in runs.items()]
    os.utime(bags[1] / "bag_0.mcap", (1.7e9, 1.7e9))
    assert main(["analyze", *map(str, bags), "--out", str(folder / "out")]) == 0
    (folder / "s.yaml").write_text(
        "{title: monday, steps: 5, trials: 3, noise_sd: [1, 9], policies: [ucb, ucl]}"
    )
    assert main(["study", str(folder / "s.yaml"), "--out", str(folder / "s"), "--workers=1"]) == 0
    return {
        "report": folder / "out/monday #1/report.html",
        "comparison": folder / "out/comparison.html",
        "study": folder / "s/report.html",
    }


@pytest.mark.parametrize("kind", ["report", "comparison", "study"])
def test_a_page_names_its_run_explains_its_words_and_links_its_tables(visit, pages, kind):
    page = visit(pages[kind])
    assert "monday" in page.inner_text("main")
    assert re.search(r"\d{4}-\d\d-\d\d \d\d:\d\d", page.inner_text("header"))
    assert {"Arm", "Regret", "Length scale, λ"} <= {*page.locator("#words dt").all_inner_texts()}
    titles = page.locator("h2, h3, th, dt, figcaption").all_text_contents()
    assert [title for title in titles if "_" in title or title.strip()[0].islower()] == []
    links = [link.get_attribute("href") for link in page.locator("a:not([href^='#'])").all()]
    assert any(link.endswith(".csv") for link in links)
    assert all((pages[kind].parent / unquote(link)).is_file() for link in links)


@pytest.mark.parametrize("kind", ["report", "comparison", "study"])
def test_a_page_fits_a_phone_and_follows_its_dark_mode(visit, pages, kind):
    page = visit(pages[kind])
    page.set_viewport_size({"width": 360, "height": 700})
    for scheme, dark in (("light", False), ("dark", True)):
        page.emulate_media(color_scheme=scheme)
        ground = page.evaluate("getComputedStyle(document.body).backgroundColor")
        assert (int(re.findall(r"\d+", ground)[0]) < 60) == dark
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.evaluate(SMALLEST_TEXT) >= 12
    assert page.evaluate(CLIPPED) == []
    for image in page.locator("img").all():  # whose letters are 12 points at 100 dots an inch
        assert image.evaluate("(img) => img.clientWidth / img.naturalWidth") * 12 / 0.72 > 11


def test_a_run_s_date_is_that_of_its_clock_or_else_of_its_bag(visit, pages):
    shown = visit(pages["comparison"]).inner_text("#comparison")
    for word, stamp in (("flown", 1.8e9), ("saved", 1.7e9)):
        assert time.strftime(f"{word} %Y-%m-%d %H:%M", time.localtime(stamp)) in shown


def test_every_map_has_both_axes(visit, pages):
    page = visit(pages["report"])
    written = page.evaluate("""() => {
      const words = [];
      CanvasRenderingContext2D.prototype.fillText = (text) => words.push(text);
      drawAll();
      return words;
    }""")
    maps = page.locator("canvas").count()
    assert [written.count(text) for text in ("x (m)", "y (m)", "−2")] == [maps, maps, 2 * maps]


def test_vehicles_differ_without_colour_and_for_a_colour_blind_reader(visit, pages):
    page = visit(pages["report"])
    for lines in ("[aria-label^=Thrust] .line", "#maps .key path"):
        dashes = {line.get_attribute("stroke-dasharray") for line in page.locator(lines).all()}
        assert len(dashes) == 3
    dots = page.locator("[aria-label=Readings] .dots path").all()
    assert len({dot.get_attribute("d") for dot in dots}) == 3
    linear = (np.array([drawing.rgb(colour) for colour in drawing.VEHICLES]) / 255) ** 2.2
    for sight in DICHROMATS:
        seen = (linear @ np.transpose(sight)).clip(0, 1).astype(np.float32)
        lab = cv2.cvtColor(seen[None], cv2.COLOR_LRGB2Lab)[0]
        assert min(np.linalg.norm(a - b) for a, b in itertools.combinations(lab, 2)) > 35


@pytest.mark.parametrize(
    ("offset", "factor"), [(101_325, 0.2), (-101_325, 0.2), (0, 1e-9), (0, 1e12), (1e10, 0.01)]
)
def test_values_keep_the_digits_in_which_they_differ(show, offset, factor):
    def moved(topic, index, record, stamp):
        def scaled(values, shift=offset):
            return tuple(shift + factor * value for value in values)

        if topic is topics.ARMS:
            record = record._replace(value=scaled(record.value))
        elif topic is topics.BELIEF:
            record = record._replace(mean=scaled(record.mean), sd=scaled(record.sd, 0))
        elif topic is topics.SAMPLES:
            record = record._replace(value=offset + factor * record.value)
        return topic, index, record, stamp

    def colours():
        places = zip(arms.x[::4], arms.y[::4], strict=True)
        return np.array([colour_at(page, "[data-map=mean]", x + 0.2, y) for x, y in places])

    log = make_log(itertools.starmap(moved, script(steps=6)))
    arms, belief = log.last(topics.ARMS), log.last(topics.BELIEF)
    page, _ = show(make_log(script(steps=6)))
    ordinary = colours()
    page, _ = show(log)
    assert np.abs(colours() - ordinary).max() <= 1

    def near(text, value):
        return abs(value_of(text) - value) <= 0.6 * factor

    stated = re.search(r"at (\S+) ± .* true value is (\S+), ", page.inner_text("#answer"))
    assert near(stated[1], belief.mean[belief.best]) and near(stated[2], max(arms.value))
    low, high = page.locator("[data-map=field] + .scale span").all_inner_texts()
    assert near(low, min(arms.value)) and near(high, max(arms.value))
    point_at(page, "[data-map=mean]", 0, 0)
    assert near(re.search(r"true value (\S+)", page.inner_text("#tip"))[1], arms.value[18])
    labels = page.locator("[aria-label=Readings] text[text-anchor=end]").all_text_contents()
    ticks, readings = np.array([*map(value_of, labels)]), [s.value for s in log.samples]
    assert np.diff(ticks) / (ticks[1] - ticks[0]) == pytest.approx(1, rel=1e-3)
    assert ticks[0] <= min(readings) < max(readings) <= ticks[-1]
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate(CLIPPED) == []


def test_the_terminal_gives_a_pressure_in_full(tmp_path, capsys):
    words = ["field.mean:=101325", "field.sd:=10", "noise_sd:=1", "sensor.unit:=Pa", "steps:=2"]
    assert main(["simulate", "vision:=ideal", *words, f"out:={tmp_path / 'r'}"]) == 0
    assert re.search(r"the field there: 101,3\d\d(\.\d+)? ± [\d.]+ Pa", capsys.readouterr().out)


def test_figures_are_written_to_the_digit_that_matters():
    assert with_sd(101_325.44, 3.21, "Pa") == "101,325.4 ± 3.2 Pa"
    assert with_sd(2.3456e-9, 1.2e-11) == "2.346e-09 ± 1.2e-11"
    assert with_sd(7.5, 0.0) == "7.50000 ± 0"
    assert [resolved(v, 0.1) for v in (-0.01, -0.26, None)] == ["0.0", "-0.3", "unknown"]
    assert [chance(p) for p in (0.064, 0.9999)] == ["0.064", "over 0.99"]


def test_a_study_s_unfinished_flights_head_its_page(visit, tmp_path):
    totals = [{"policy": "ucb", "completed": 1.0}, {"policy": "<b>", "completed": 0.5}]
    sections = [("Flights", "", [study_page.table(totals, "At the end")])]
    (tmp_path / "s.html").write_text(study_page.page("Flights", sections, Notes(), []))
    page = visit(tmp_path / "s.html")
    assert "some flights did not complete" in page.inner_text("header .warning")
    assert page.inner_text("section .warning") == "Some flights did not complete: <b>."
