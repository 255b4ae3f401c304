"""Limits on what is read, which are checked before the work starts."""

import os
import tracemalloc
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from beluga_mab.common.errors import InputError
from beluga_mab.common.files import parse_yaml, read_bytes, removed_if_refused

ALIASES = "a0: &a0 [1, 1]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (ALIASES, "limit of 12,000 values"),
        ("a: &a {b: *a}", "refers to itself"),
        ("- " * 3000 + "1", "limit of 32 levels"),
        ("[" * 100 + "]" * 100, "limit of 32 levels"),
        ("#" * 250_001, "limit of 0.25 MB"),
        ("a: 1\n---\nb: 2", "2 documents"),
        ("a:\n\tb: 1", "line 2.*spaces, not tabs"),
    ],
    ids=lambda value: value[:20],
)
def test_yaml_past_a_limit_is_refused_by_name(text, cause):
    with pytest.raises(InputError, match=f"my.yaml.*{cause}"):
        parse_yaml(text, source="my.yaml")


def test_ordinary_aliases_dates_and_a_closing_line_are_read():
    text = "---\na: &gains {p: 1}\nb: {<<: *gains, i: 2}\nout: 2027-01-02\n---\n"
    expected = {"a": {"p": 1}, "b": {"p": 1, "i": 2}, "out": "2027-01-02"}
    assert parse_yaml(text, source="") == expected


def test_no_break_spaces_from_a_web_page_indent_as_spaces_do():
    text = "field:\n\u00a0\u00a0length_scale:\u00a02\nout: a\u00a0b\n"
    assert parse_yaml(text, source="") == {"field": {"length_scale": 2}, "out": "a\u00a0b"}


PIECES = '[ ] { } : , - ? &a *a << !!int !!bool !!set !!omap !!binary !x %YAML 1.9 0x x --- " |'


@given(st.lists(st.sampled_from([*PIECES.split(), "\n", ""]), max_size=12))
def test_any_text_is_parsed_or_refused_by_name(pieces):
    try:
        parse_yaml(" ".join(pieces), source="my.yaml")
    except InputError as error:
        assert str(error).startswith("my.yaml")


def test_what_has_no_end_or_no_writer_is_refused_unread(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with (tmp_path / "sparse").open("wb") as stream:
        stream.truncate(10**10)
    causes = {"/dev/zero": "a device", "pipe": "nothing came", "sparse": "1000 MB", ".": "a folder"}
    tracemalloc.start()
    for name, cause in causes.items():
        with pytest.raises(InputError, match=cause):
            read_bytes(tmp_path / name, max_bytes=10**9)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10**6


def test_a_pipe_can_be_read_twice_and_is_held_to_the_limit():
    reading, writing = os.pipe()
    os.write(writing, b"steps: 3")
    os.close(writing)
    path = Path(f"/dev/fd/{reading}")
    assert read_bytes(path, max_bytes=8) == read_bytes(path, max_bytes=8) == b"steps: 3"
    os.close(reading)
    reading, writing = os.pipe()
    os.write(writing, bytes(9))
    os.close(writing)
    with pytest.raises(InputError, match="larger than the limit"):
        read_bytes(Path(f"/dev/fd/{reading}"), max_bytes=8)
    os.close(reading)


def test_a_refusal_takes_away_only_the_folders_that_were_made_for_it(tmp_path):
    (tmp_path / "mine").mkdir()
    for name in ("mine", "mine/a/b", "new/../mine", "kept"):
        folder = tmp_path / name
        with pytest.raises(InputError), removed_if_refused(folder, unless_it_holds="kept.txt"):
            folder.resolve().mkdir(parents=True, exist_ok=True)
            (folder.resolve() / f"{folder.name}.txt").touch()
            raise InputError
    left = sorted(str(path.relative_to(tmp_path)) for path in tmp_path.rglob("*"))
    assert left == ["kept", "kept/kept.txt", "mine", "mine/mine.txt"]
