"""Parameters of the serial link."""

from beluga_mab.common.settings import Settings, param
from beluga_mab.link.wiring import MotorNames

Scalar = int | float | str
Parameter = Scalar | list[int] | list[float] | list[str]


class LinkSettings(Settings):
    """The link to one board."""

    baud: int = param(57600, "bit/s", "Speed of the serial port, 8N1", ge=9600, le=2_000_000)
    command_timeout: float = param(
        0.18, "s", "Real time without a command after which the motors stop", ge=0.05, le=1
    )
    silence_timeout: float = param(
        1.0, "s", "Real time without a height after which the link is renegotiated", ge=0.2, le=60
    )
    height_rate: float = param(30.0, "Hz", "How often the height is published", ge=5, le=200)
    reversed: MotorNames = param(
        (), "", "Those of thrust, vertical and tail that are sent with the opposite sign"
    )
    parameters: dict[str, Parameter] = param(
        {}, "", "Values for a board that asks for parameters, by name"
    )
