"""`calibrate colour`: the marker's colour, from a frame that shows a vehicle."""

import argparse
import json
from pathlib import Path

from beluga_mab.cli.frame_options import add_frame_options, read_frame, save


def configure(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments."""
    add_frame_options(parser)
    parser.add_argument("--out", type=Path, required=True, metavar="FILE", help="the colour file")
    parser.add_argument("--height", type=float, metavar="M", help="default: at the surface")
    parser.add_argument(
        "--pixel", type=int, nargs=2, metavar=("U", "V"), help="on the hull; default: search for it"
    )


def run(args: argparse.Namespace) -> int:
    """Write the colour file, once it has been shown to find the hull in the frame."""
    from beluga_mab.common.errors import InputError
    from beluga_mab.perception.colour.locate import learn_colour, locate
    from beluga_mab.perception.tank_view import TankView

    image, camera, tank = read_frame(args)
    height = tank.water_level if args.height is None else args.height
    pixel = tuple(args.pixel) if args.pixel else None
    view = TankView(camera, tank.radius)
    marker = learn_colour(image, view, height=height, pixel=pixel)
    hulls = locate(image, view, marker, height=height).hulls
    if not hulls:
        raise InputError(f"a hue of {marker.hue:g}° does not set the hull apart from the tank")
    save(args.out, "".join(f"{key}: {value}\n" for key, value in marker.model_dump().items()))
    if args.json:
        print(json.dumps(marker.model_dump() | {"hulls": len(hulls)}))
    else:
        print(f"hue {marker.hue:g} degrees, which finds {len(hulls)} hull(s) in this frame")
        print(f"wrote {args.out}; use it with tracker.colour:={args.out}")
    return 0
