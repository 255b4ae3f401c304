"""`analyze`: a report, tables and a film from one bag, or a comparison of several."""

import argparse
import gc
import itertools
import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from beluga_mab.common.errors import InputError

if TYPE_CHECKING:
    from beluga_mab.analysis.log import RunLog

MAX_BAGS = 1000


def configure(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments."""
    add = parser.add_argument
    add("bags", nargs="+", type=Path, metavar="BAG", help="a run's folder, a bag, or a bag's file")
    add("--out", type=Path, metavar="DIR", help="where to write; by default a new ./analysis")
    add("--force", action="store_true", help="replace earlier results in DIR")
    add("--csv", action="store_true", help="also export poses, commands and events under csv/")
    add("--video", action="store_true", help="also write a film of the tank from above")
    add(
        "--video-format",
        choices=("mp4", "webm"),
        default="mp4",
        help="mp4 (the default) for players and slides, webm for browsers",
    )
    add("--video-speed", type=float, default=8.0, metavar="FACTOR", help="8 by default")
    add("--namespace", help="the search to read, if a bag holds several")
    add("--json", action="store_true", help="print the summary, or a list of them, as JSON")


@contextmanager
def _without_collection() -> Iterator[None]:
    """Records form no cycles, and searching them for some takes a quarter of the time."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


@_without_collection()
def run(args: argparse.Namespace) -> int:
    """Analyse each bag, and compare them if there are several."""
    from beluga_mab.analysis.storage import find_files
    from beluga_mab.common.files import removed_if_refused

    if len(args.bags) > MAX_BAGS:
        raise InputError(f"at most {MAX_BAGS} bags can be compared")
    if not 0.25 <= args.video_speed <= 1000:
        raise InputError("--video-speed should be from 0.25 to 1000")
    for bag in args.bags:
        find_files(bag)
    several, names = len(args.bags) > 1, _names(args.bags)
    out = args.out or _unused(Path("analysis"))
    folders = [out / name if several else out for name in names]
    if not args.force:
        for folder in (out, *folders):
            _refuse_earlier_results(folder)
    with removed_if_refused(out):
        text = _analyse(args, names, folders, out)
    print(text)
    return 0


def _analyse(args: argparse.Namespace, names: list[str], folders: list[Path], out: Path) -> str:
    """Write the results, and return what is to be printed."""
    from beluga_mab.analysis import comparison
    from beluga_mab.analysis.origin import origin_of
    from beluga_mab.analysis.outputs import write_outputs

    several = len(folders) > 1
    entries, summaries = [], []
    for bag, name, folder in zip(args.bags, names, folders, strict=True):
        log = _read(bag, args.namespace)
        origin = origin_of(log, bag)
        summary = write_outputs(log, folder, origin)
        if summary["partial"]:
            print(f"warning: {bag} is partial: {'; '.join(summary['notes'])}", file=sys.stderr)
        for warning in summary["warnings"]:
            if not warning.startswith("Partial"):
                print(f"warning: {bag}: {warning}", file=sys.stderr)
        _extras(bag, log, folder, args)
        summaries.append(summary)
        entries.append(comparison.entry(name, log, summary, origin.date))
    if several:
        comparison.write_comparison(entries, out)
    if args.json:
        return json.dumps(summaries if several else summaries[0], indent=2)
    page = out / ("comparison.html" if several else "report.html")
    return f"{comparison.as_text(entries)}\nReport: {page}"


def _read(bag: Path, namespace: str | None) -> "RunLog":
    from beluga_mab.analysis.bag_reader import missing, read_bag
    from beluga_mab.common.topics import ARMS, SAMPLES, STATUS

    log = read_bag(bag, namespace=namespace)
    unsampled = log.records(STATUS) and not log.last(STATUS).step
    if absent := [name for name in missing(log) if not (unsampled and name == SAMPLES.name())]:
        problem = f"{bag}: missing topics under /{log.namespace}: {', '.join(absent)}"
        if ARMS.name() in absent:
            raise InputError("; ".join([problem, *log.damage]))
        print(f"warning: {problem}", file=sys.stderr)
    return log


def _extras(bag: Path, log: "RunLog", folder: Path, args: argparse.Namespace) -> None:
    from beluga_mab.analysis.outputs import write_series

    if args.csv:
        write_series(log, folder)
    if args.video:
        from beluga_mab.analysis.film import Film, write_film
        from beluga_mab.analysis.footage import Footage
        from beluga_mab.analysis.origin import origin_of
        from beluga_mab.common.progress import progress_bar

        try:
            footage = Footage(bag, log) if log.frames else None
        except InputError as error:
            print(f"warning: the film is drawn without the cameras: {error}", file=sys.stderr)
            footage = None
        film = Film(log, speed=args.video_speed, footage=footage, origin=origin_of(log, bag))
        with progress_bar() as bar:
            frames = bar.track(film, description="Filming")
            write_film(frames, folder / f"search.{args.video_format}")


def _names(bags: list[Path]) -> list[str]:
    """A different name for each run: its folder's, where the bag has the usual name."""
    from beluga_mab.analysis.origin import run_name

    names: list[str] = []
    for bag in bags:
        names.append(next(name for name in _numbered(run_name(bag)) if name not in names))
    return names


def _numbered(stem: str) -> Iterator[str]:
    return itertools.chain([stem], (f"{stem}_{number}" for number in itertools.count(2)))


def _unused(path: Path) -> Path:
    return next(Path(name) for name in _numbered(str(path)) if not Path(name).exists())


def _refuse_earlier_results(folder: Path) -> None:
    from beluga_mab.analysis import comparison, outputs

    for name in (*outputs.FILES, *comparison.FILES, "csv", "search.mp4", "search.webm"):
        if (folder / name).exists():
            raise InputError(
                f"{folder / name} exists and is left as it is; name another --out, or add --force"
            )
