"""`study`: Monte-Carlo studies of the policies."""

import argparse
from pathlib import Path

from beluga_mab.common.errors import InputError
from beluga_mab.study.catalogue import NAMES, find


def configure(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments."""
    parser.add_argument(
        "study", metavar="NAME_OR_FILE", help=f"a YAML file, or: {', '.join(NAMES)}"
    )
    parser.add_argument(
        "--out",
        type=Path,
        metavar="DIR",
        help="for the results (default: runs/study_NAME); an interrupted study continues there",
    )
    parser.add_argument("--trials", type=int, help="trials in each cell, in place of the study's")
    parser.add_argument("--seed", type=int, help="in place of the study's")
    parser.add_argument("--workers", type=int, help="cores to use (default: all)")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")


def run(args: argparse.Namespace) -> int:
    """Run the study and print its totals."""
    if args.workers is not None and args.workers < 1:
        raise InputError("--workers should be at least 1")
    studies = [study.resized(trials=args.trials, seed=args.seed) for study in find(args.study)]

    from beluga_mab.common.files import removed_if_refused
    from beluga_mab.study.output import conduct, overviews
    from beluga_mab.study.page import as_text

    alone = len(studies) == 1
    folder = args.out or Path("runs", f"study_{studies[0].name if alone else 'thesis'}")
    title = studies[0].title if alone else "The thesis's studies"
    with removed_if_refused(folder, unless_it_holds="cells/*.npz"):
        results = conduct(
            studies, folder, title=title, workers=args.workers, scheduler=args.scheduler
        )
    for table in overviews(results) if alone else ():
        rows = as_text(table.rows)
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        print(f"{table.caption}:")
        for row in rows:
            print("  ".join(cell.rjust(width) for cell, width in zip(row, widths, strict=True)))
        print()
    print(folder / "report.html")
    return 0
