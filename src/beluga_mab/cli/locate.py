"""`locate`: the hulls in one image."""

import argparse
import json
import math
from pathlib import Path

from beluga_mab.cli.frame_options import add_frame_options, read_frame, save


def configure(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments."""
    add_frame_options(parser)
    parser.add_argument(
        "--height", type=float, required=True, metavar="M", help="of the hull's top over the floor"
    )
    parser.add_argument("--colour", type=Path, metavar="FILE", help="from `calibrate colour`")
    parser.add_argument("--overlay", type=Path, metavar="PNG", help="draw what was found")


def run(args: argparse.Namespace) -> int:
    """Print each hull's position and heading. An image with none is not an error."""
    from beluga_mab.perception.colour.hull_colour import HullColour
    from beluga_mab.perception.colour.locate import locate
    from beluga_mab.perception.images import encode_image
    from beluga_mab.perception.overlay import draw_overlay
    from beluga_mab.perception.tank_view import TankView

    image, camera, tank = read_frame(args)
    view = TankView(camera, tank.radius)
    hulls, blobs = locate(image, view, HullColour.read(args.colour), height=args.height)
    detections = []
    for _, shape in hulls:
        x, y = shape.place.real, shape.place.imag
        u, v = camera.project(x, y, args.height)
        detections.append({"x": x, "y": y, "yaw": shape.yaw, "u": u, "v": v, "area_m2": shape.area})
    if args.overlay:
        poses = [
            (str(n), d["x"], d["y"], args.height, d["yaw"]) for n, d in enumerate(detections, 1)
        ]
        picture = draw_overlay(image, view, [blob.wrapping for blob in blobs], poses)
        save(args.overlay, encode_image(picture, args.overlay.suffix))
    cut = sum(blob.cut and not blob.pale for blob in blobs)
    other = len(blobs) - len(hulls) - cut
    if args.json:
        print(json.dumps({"detections": detections, "cut_blobs": cut, "other_blobs": other}))
        return 0
    for number, found in enumerate(detections, 1):
        print(
            f"hull {number}: x {found['x']:.3f} m, y {found['y']:.3f} m, "
            f"yaw {found['yaw']:.3f} rad ({math.degrees(found['yaw']):.1f} degrees), "
            f"area {found['area_m2']:.3f} m^2, at pixel ({found['u']:.0f}, {found['v']:.0f})"
        )
    if not detections:
        print(f"no hull; blobs cut by the frame's edge: {cut}, of another size or shape: {other}")
    return 0
