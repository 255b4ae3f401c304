"""`coverage`: what the cameras see of the tank, and which arms a search would leave out."""

import argparse
import json
from pathlib import Path
from typing import Any

from beluga_mab.cli.frame_options import save
from beluga_mab.common.errors import InputError

MAX_NAMED = 40
"""Arms that are printed one by one; `--json` has them all."""


def configure(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments."""
    parser.add_argument(
        "arguments",
        nargs="*",
        metavar="name:=value",
        help="as for `search`, such as config:=, tracker.cameras:=, tank.radius:=, field.heights:=",
    )
    parser.add_argument(
        "--out", type=Path, default="coverage.png", metavar="FILE.png", help="default: %(default)s"
    )
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    parser.add_argument(
        "--without",
        action="extend",
        nargs="+",
        default=[],
        metavar="N",
        help="take these cameras, counted from 1, to be lost",
    )


def run(args: argparse.Namespace) -> int:
    """Draw the coverage, and name the arms that no camera could track a vehicle at."""
    from beluga_mab.analysis.coverage_map import draw_coverage
    from beluga_mab.field.scene import build_arms
    from beluga_mab.mission.arguments import load_config
    from beluga_mab.perception.camera_files import load_cameras
    from beluga_mab.perception.coverage import Coverage
    from beluga_mab.planning.feasibility import check_arms

    if args.out.suffix.lower() != ".png":
        raise InputError(f"--out {args.out}: the picture's name should end in .png")
    late = [word for word in args.without if ":=" in word]  # argparse gives these to --without
    config = load_config([*args.arguments, *late])
    coverage = Coverage(load_cameras(config.tracker), config.tank)
    count = len(coverage.cameras)
    lost = sorted({_camera_number(word, count) for word in args.without if word not in late})
    coverage.live -= sum(1 << (number - 1) for number in lost)
    points = build_arms(config.field, config.tank)
    check_arms(config, points)
    tracked = coverage.trackable(points)
    save(args.out, draw_coverage(coverage, points, tracked, keep_out=config.field.keep_out))

    left_out = [
        {"arm": arm, **dict(zip("xyz", points[arm].round(3).tolist(), strict=True))}
        for arm in (~tracked).nonzero()[0].tolist()
    ]
    if args.json:
        result = {"cameras": count, "lost": lost, "arms": len(points), "left_out": left_out}
        print(json.dumps(result | {"picture": str(args.out.resolve())}))
    else:
        _print_arms(left_out, len(points))
        print(f"picture: {args.out.resolve()}")
    return 0


def _camera_number(word: str, count: int) -> int:
    if word not in map(str, range(1, count + 1)):
        raise InputError(f"--without {word}: give a camera's number, from 1 to {count}")
    return int(word)


def _print_arms(left_out: list[dict[str, Any]], arms: int) -> None:
    if not left_out:
        print(f"all {arms} arms can be sampled")
        return
    print(
        f"{len(left_out)} of {arms} arms would be left out, since no camera sees a vehicle there:"
    )
    for arm in left_out[:MAX_NAMED]:
        print("  arm {arm} at ({x:.2f}, {y:.2f}, {z:.2f}) m".format(**arm))
    if len(left_out) > MAX_NAMED:
        print(f"  and {len(left_out) - MAX_NAMED} more, which --json lists")
