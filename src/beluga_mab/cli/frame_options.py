"""What the commands that work on one camera share."""

import argparse
import itertools
import shutil
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from beluga_mab.common.errors import InputError

if TYPE_CHECKING:
    from beluga_mab.common.tank import Tank
    from beluga_mab.perception.camera import Camera
    from beluga_mab.perception.images import Image


def add_frame_options(parser: argparse.ArgumentParser) -> None:
    """The image, its camera and the tank."""
    parser.add_argument("image", type=Path, metavar="IMAGE", help="a PNG, JPEG or TIFF frame")
    parser.add_argument(
        "--camera", type=Path, required=True, metavar="FILE", help="from `calibrate cameras`"
    )
    parser.add_argument(
        "--water-level", type=float, metavar="M", help="default: that in the camera's file"
    )
    parser.add_argument("--radius", type=float, metavar="M", help="of the tank; default: 3.2")
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def read_frame(args: argparse.Namespace) -> "tuple[Image, Camera, Tank]":
    """The image, the camera at the image's size, and the tank."""
    from beluga_mab.common.tank import Tank
    from beluga_mab.perception.camera_files import read_camera
    from beluga_mab.perception.heights import is_plausible
    from beluga_mab.perception.images import read_image

    camera, image = read_camera(args.camera), read_image(args.image)
    given = {
        name: value for name in Tank.model_fields if (value := getattr(args, name)) is not None
    }
    tank = Tank.parse({"water_level": camera.water_level} | given)
    if args.height is not None and not is_plausible(args.height, tank):
        raise InputError(
            f"--height {args.height:g} is not in the water: give metres above the floor, from 0 "
            f"to {tank.water_level:g}"
        )
    try:
        camera = camera.resized(image.shape[1], image.shape[0])
    except InputError as error:
        raise InputError(f"{args.image}: {error}") from None
    return image, camera.at_level(tank.water_level), tank


def save(path: Path, content: str | bytes) -> None:
    """Write a result. A different one that is already there is kept, under a numbered name."""
    from beluga_mab.common.files import removed_if_refused, write_atomic

    if path.exists() and not path.is_file():
        raise InputError(f"{path} is not a file; give a file's name")
    data = content.encode() if isinstance(content, str) else content
    size = path.stat().st_size if path.exists() else 0
    if size and (size != len(data) or path.read_bytes() != data):
        names = (path.with_name(f"{path.name}.{number}.bak") for number in itertools.count(1))
        backup = next(name for name in names if not name.exists())
        shutil.copyfile(path, backup)
        print(f"the earlier {path.name} is kept as {backup}", file=sys.stderr)
    with removed_if_refused(path.parent):
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomic(path, data)
