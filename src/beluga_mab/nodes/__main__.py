"""`python -m beluga_mab.nodes NAME --ros-args ...` runs one node."""

import os
import runpy
import signal
import sys


def start(name: str) -> None:
    """Run a node's module. Until it handles Ctrl-C itself, that ends it at once and quietly."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # idle workers would only slow the others
    os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")
    signal.signal(signal.SIGINT, lambda *_: os._exit(0))
    runpy.run_module(f"beluga_mab.nodes.{name}", run_name="__main__")


if __name__ == "__main__":
    start(sys.argv.pop(1))
