"""Time every feature: `./run benchmark [SUITE ...] [--write]`."""

import argparse
import re
from importlib import import_module
from pathlib import Path

from harness import Row

HERE = Path(__file__).parent
PAGE = HERE.parent / "docs" / "benchmarks.md"
HEADER = "| Feature | Interface | Size | Time | Peer or baseline | Its time | Ratio | Note |\n"


def duration(seconds: float | None) -> str:
    """A time with three digits, in a unit that suits it."""
    if seconds is None:
        return ""
    units = (("s", 1), ("ms", 1e-3), ("µs", 1e-6))
    unit, size = next(((unit, size) for unit, size in units if seconds >= size), ("ns", 1e-9))
    return f"{float(f'{seconds / size:.3g}'):g} {unit}"


def line(row: Row) -> str:
    """A row of the Markdown table."""
    ratio = f"{float(f'{row.peer_seconds / row.seconds:.3g}'):g}x" if row.peer_seconds else ""
    cells = [*row[:3], duration(row.seconds), row.peer, duration(row.peer_seconds), ratio, row.note]
    return f"| {' | '.join(cells)} |\n"


def main() -> None:
    """Print each suite's table and, if asked, put it into the docs."""
    suites = sorted(path.stem.removeprefix("bench_") for path in HERE.glob("bench_*.py"))
    parser = argparse.ArgumentParser(prog="./run benchmark", description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=", ".join(suites))
    parser.add_argument("--write", action="store_true", help="update docs/benchmarks.md")
    args = parser.parse_args()
    if unknown := set(args.suites) - set(suites):
        parser.error(f"no suite {unknown.pop()!r}; choose from {', '.join(suites)}")
    for suite in args.suites or suites:
        table = HEADER + "| --- " * 8 + "|\n"
        print(f"\n{suite}\n\n{table}", end="")
        for row in import_module(f"bench_{suite}").rows():
            table += line(row)
            print(line(row), end="", flush=True)
        if args.write:
            marked = re.compile(rf"(?<=<!-- {suite} -->\n).*?(?=\n<!-- end -->)", re.DOTALL)
            PAGE.write_text(marked.sub(table.replace("\\", "\\\\"), PAGE.read_text(), count=1))


main()
