"""`calibrate refine`: all cameras' poses together, from a recorded drive."""

import argparse
import json
import math
import sys
from pathlib import Path
from typing import Any

from beluga_mab.cli.frame_options import save
from beluga_mab.common.errors import InputError


def configure(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments."""
    parser.epilog = (
        "The drive should cross every seam between the cameras' views, at two heights or more.\n"
        "Fly the result with tracker.cameras:=DIR/camera1.yaml,DIR/camera2.yaml,..."
    )
    add = parser.add_argument
    add("run", type=Path, metavar="RUN", help="the folder of a search")
    add("--out", type=Path, required=True, metavar="DIR", help="where to write camera1.yaml, ...")
    add("--profile", type=Path, metavar="FILE", help="from `identify`; default: the model learnt")
    add("--json", action="store_true", help="print the result as JSON")


def run(args: argparse.Namespace) -> int:
    """Write a file for each camera, and say whether to use them."""
    from beluga_mab.common.topics import camera_name
    from beluga_mab.mission.recorded_drive import read_drive
    from beluga_mab.perception.camera_files import dump_camera
    from beluga_mab.perception.refinement.corrections import turn_between
    from beluga_mab.perception.refinement.drive import assemble
    from beluga_mab.perception.refinement.refine import refine
    from beluga_mab.vehicle.settings import load_profile

    if args.out.exists() and not args.out.is_dir():
        raise InputError(f"--out: {args.out} is not a folder")
    flown = read_drive(args.run, args.profile and load_profile(args.profile))
    try:
        found = refine(assemble(flown.vehicles, flown.tank), flown.cameras, flown.tank)
    except InputError as error:
        raise InputError(f"{args.run}: {error}") from None
    cameras: list[dict[str, Any]] = []
    for number, (old, new) in enumerate(zip(flown.cameras, found.cameras, strict=True)):
        save(file := args.out / f"{camera_name(number)}.yaml", dump_camera(new))
        cameras.append(
            {
                "file": str(file),
                "moved_m": round(math.dist(old.position, new.position), 5),
                "turned_deg": round(math.degrees(turn_between(old, new)), 3),
                "sightings": found.sightings[number],
                "refined": number in found.refined,
            }
        )
    warnings = [f"The bag is damaged: {damage}." for damage in flown.damage] + found.warnings
    for warning in warnings:
        print(f"warning: {warning}", file=sys.stderr)
    if args.json:
        result = {
            "before_m": round(found.before, 5),
            "after_m": round(found.after, 5),
            "meetings": found.meetings,
            "cameras": cameras,
            "improved": found.improved,
            "verdict": found.verdict,
            "warnings": warnings,
        }
        print(json.dumps(result))
        return 0
    print("sightings     moved    turned  wrote")
    for camera in cameras:
        cells = f"{100 * camera['moved_m']:7.1f} cm{camera['turned_deg']:6.2f} deg"
        print(f"{camera['sightings']:9}{cells}  {camera['file']}")
    print(found.verdict)
    return 0
