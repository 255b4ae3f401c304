"""Parameters of the simulated cameras."""

from pathlib import Path
from typing import Annotated

from pydantic import Field

from beluga_mab.common.settings import Settings, param

ColourLevel = Annotated[int, Field(ge=0, le=255)]


class VisionSettings(Settings):
    """What the simulated cameras see."""

    hull_length: float = param(0.6, "m", "Chord of the airfoil", ge=0.1, le=2)
    hull_width: float = param(0.16, "m", "Thickness of the airfoil", ge=0.02, le=1)
    hull_colour: tuple[ColourLevel, ColourLevel, ColourLevel] = param(
        (235, 45, 200), "RGB", "Colour of the hull's top at the surface"
    )
    dimming: float = param(
        0.4, "1/m", "Loss of red with depth; green and blue fade at half the rate", ge=0, le=5
    )
    ripple: float = param(0.008, "rad", "RMS slope of the surface", ge=0, le=0.2)
    noise: float = param(3.0, "levels", "SD of the sensor's noise, out of 255", ge=0, le=40)
    glare: int = param(2, "", "Reflections of lamps in each camera", ge=0, le=50)
    tether: float = param(0.012, "m", "Thickness of the tether; 0 hides it", ge=0, le=0.1)
    backgrounds: tuple[Path, ...] = param(
        (), "", "A photograph of the empty tank for each camera; none: a drawn tank"
    )
    marks: tuple[tuple[float, float, float], ...] = param(
        (), "m", "Each x, y and z of a survey mark, which is drawn with its number", max_length=999
    )
    ideal_position_sd: float = param(0.004, "m", "Noise of `vision:=ideal`", gt=0, le=0.5)
    ideal_yaw_sd: float = param(0.015, "rad", "Heading noise of `vision:=ideal`", gt=0, le=0.5)
