"""What was made of a user's table, in sentences."""

import sys
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

MAX_NAMED_LINES = 8


@dataclass
class Notes:
    """`warnings` tell of what was left out, averaged or guessed; `remarks` of all else."""

    warnings: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)

    def show(self) -> None:
        """Print each sentence once."""
        for label, sentences in (("note", self.remarks), ("warning", self.warnings)):
            for sentence in dict.fromkeys(sentences):
                print(f"{label}: {sentence}", file=sys.stderr)


def name_lines(lines: NDArray[np.int64]) -> str:
    """`line 3`, or `lines 3, 4, 9`. A long list is cut short."""
    lines = np.unique(lines)
    more = f" and {len(lines) - MAX_NAMED_LINES:,} more" * (len(lines) > MAX_NAMED_LINES)
    return f"line{'s' * (len(lines) > 1)} {', '.join(map(str, lines[:MAX_NAMED_LINES]))}{more}"


def counted(count: int | np.integer, thing: str) -> str:
    """`1 row`, or `2,500 rows`."""
    return f"{count:,} {thing}{'s' * int(count != 1)}"


def legible(text: object) -> str:
    """Text that can be written as UTF-8, though it holds a file's name in another encoding."""
    return str(text).encode(errors="backslashreplace").decode()
