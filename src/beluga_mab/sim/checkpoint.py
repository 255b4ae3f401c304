"""The state from which a restarted simulator goes on."""

import json
from pathlib import Path
from typing import Literal

from beluga_mab.common.errors import InputError
from beluga_mab.common.files import read_text
from beluga_mab.common.settings import Settings, param

CHECKPOINT = "simulator.json"
MAX_CHECKPOINT_BYTES = 100_000


class _Checkpoint(Settings):
    format: Literal[1] = param(..., "", "Version of the file's format")
    time: float = param(..., "s", "On the simulated clock", ge=0, lt=2**31)
    elapsed: float = param(..., "s", "The same without the clock's jumps", ge=0, lt=2**31)
    poses: tuple[tuple[float, float, float, float], ...] = param(..., "", "Each x, y, z and yaw")


def read_checkpoint(path: Path, *, vehicles: int) -> str:
    """The text for `SimulatedTank.restore`, once it has been checked."""
    text = read_text(path, max_bytes=MAX_CHECKPOINT_BYTES)
    try:
        state = _Checkpoint.parse(json.loads(text))
        if len(state.poses) != vehicles:
            raise InputError(f"it has {len(state.poses)} poses for {vehicles} vehicle(s)")
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{path} is cut short or damaged ({error}); delete it, and the simulated vehicles "
            "go on from their starting places"
        ) from None
    return state.as_json()
