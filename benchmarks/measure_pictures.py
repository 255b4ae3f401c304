"""What rviz's pictures add to a bag, and to the processor time of the flight that records it.

python benchmarks/measure_pictures.py
"""

import tempfile
import time
from pathlib import Path
from unittest.mock import patch

from beluga_mab.analysis.bag_pictures import BagPictures
from beluga_mab.mission.arguments import load_config
from beluga_mab.mission.driver import Mission
from beluga_mab.mission.inputs import prepare

CASES = {"Default": [], "Four vehicles": ["vehicles:=4"], "2,477 arms": ["field.spacing:=0.096"]}
WRITE = BagPictures._write


def fly(arguments, write):
    """The processor seconds and the bag's megabytes of a search that draws by `write`."""
    with tempfile.TemporaryDirectory() as folder, patch.object(BagPictures, "_write", write):
        mission = Mission(*prepare(load_config(["vision:=ideal", *arguments])), folder=Path(folder))
        began = time.process_time()
        while not mission.ended:
            mission.step()
        mission.close()
        return time.process_time() - began, Path(folder, "bag", "bag_0.mcap").stat().st_size / 1e6


def measure(arguments):
    """Two flights differ by more than the pictures cost, so those are timed call by call."""
    spent = []

    def timed(pictures, *, final):
        began = time.process_time()
        WRITE(pictures, final=final)
        spent.append(time.process_time() - began)

    _, without = fly(arguments, lambda _, final: None)
    seconds, size = fly(arguments, timed)
    return f"{sum(spent) / (seconds - sum(spent)):.0%} | {without:.1f} MB | {size:.1f} MB"


if __name__ == "__main__":
    for name, arguments in CASES.items():
        print(f"| {name} | {measure(arguments)} |", flush=True)
