"""What stands in a search's way, each thing with what to do about it."""

import re

_CURES = {
    "node is not running": "It may still be starting. If this lasts, look at the terminal.",
    "cameras: not calibrated": "Run `./run setup` to calibrate them.",
    "no frames": "Start the camera's driver under this name, in the search's ROS domain.",
    "hulls are in view": "Bring every vehicle under a camera, and keep them apart.",
    "no height": "The height comes from the board, so mend its link first.",
    "sighting|out of sight|not been seen": (
        "Bring the vehicle under a camera. If it is in a picture below but has no outline, "
        "run `./run setup` to learn its colour."
    ),
    "cameras disagree": "Check tank.water_level. If a camera has moved, survey it again.",
    "frames are later": "Turn off the driver's buffering, or lighten this computer's load.",
    "nothing on": "Start the probe's driver, or correct the topic that sensor:= names.",
    "in use by another program": "Close the other search, `board` command or serial monitor.",
    "cannot be used as a serial port": "Correct port:=, or link.baud.",
}

_NEXT_PART = re.compile(r"; (?=[\w/]+: )")


def split_reason(reason: str) -> list[str]:
    """The separate complaints in a status's reason. Each begins with the name of its part."""
    return _NEXT_PART.split(reason) if re.match(r"[\w/]+: ", reason) else []


def cure_for(complaint: str) -> str:
    """What to do. It is empty where the complaint already says so."""
    return next((cure for sign, cure in _CURES.items() if re.search(sign, complaint)), "")
