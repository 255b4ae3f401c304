import pytest
from hypothesis import given
from hypothesis import strategies as st

from beluga_mab.common.errors import InputError
from beluga_mab.common.records import Sample, Waypoint
from beluga_mab.planning.journal import Journal, Mask, Order, read_journal

ENTRIES = [
    Order(1, Waypoint(1.0, 1, 5, 0.8, 0.0, 2.0, 1.0), 0.5),
    Sample(3.25, 1, 1, 5, 71.123456789, 2.25),
    Mask(7),
]


@given(st.integers(0, 400))
def test_a_cut_anywhere_keeps_the_whole_entries_and_takes_more(tmp_path_factory, size):
    path = tmp_path_factory.mktemp("journal") / "journal.jsonl"
    journal = Journal(path)
    for entry in ENTRIES:
        journal.append(entry)
    kept = path.read_bytes()[:size]
    path.write_bytes(kept)
    whole = ENTRIES[: max(kept.count(b"\n") - 1, 0)]
    journal = Journal(path)
    journal.append(Mask(9))
    assert journal.earlier == whole
    assert read_journal(path) == [*whole, Mask(9)]


@pytest.mark.parametrize(
    ("text", "cause"), [('{"format": 2}\n', "newer"), ('{"format": 1}\nxx\n{}\n', "line 2")]
)
def test_a_journal_that_cannot_be_trusted_is_refused_and_left_alone(tmp_path, text, cause):
    (tmp_path / "j").write_text(text)
    with pytest.raises(InputError, match=cause):
        Journal(tmp_path / "j")
    assert (tmp_path / "j").read_text() == text
