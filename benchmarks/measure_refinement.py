"""How far `calibrate refine` brings the cameras into line, judged by the simulator's true ones.

    ./run python benchmarks/measure_refinement.py

Each mission flies the calibration pattern, and its folder is given to the real commands.
"""

import contextlib
import io
import json
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from missions import heading, options, row

from beluga_mab.cli.main import main as command
from beluga_mab.common.share import SHARE
from beluga_mab.mission.arguments import load_config, read_config
from beluga_mab.mission.pattern import pattern_arguments
from beluga_mab.perception.camera_files import dump_camera, load_cameras, read_camera
from beluga_mab.sim.cameras import CameraRig, load_true_cameras

sys.path.append(str(Path(__file__).parents[1] / "test"))
from perception.true_cameras import surveyed, true_errors

SETS = {"2013": SHARE / "config/cameras/2013", "Tilted": SHARE / "config/cameras"}
HARD = [
    f"world.profile:={SHARE / 'config/profiles/2013.yaml'}",
    *("world.mass_factor:=1.3", "world.camera_delay:=0.25", "world.camera_clock_error:=1"),
]
CASES = {
    "Surveyed": [],
    "Surveyed, in a hard world": HARD,
    "Surveyed, flown above 1.7 m": ["safety.min_height:=1.7"],
    "0.3° out, ideal vision": ["world.camera_error:=0.3", "vision:=ideal"],
    "1° out": ["world.camera_error:=1"],
    "1.5° out, ideal vision": ["world.camera_error:=1.5", "vision:=ideal"],
}


def run(*words):
    """What a command prints."""
    out, errors = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(errors):
        status = command([*map(str, words)])
    if status:
        raise RuntimeError(f"{words}: {errors.getvalue()}")
    return out.getvalue()


def fly(folder, cameras, case, seed):
    files = sorted(SETS[cameras].glob("camera*.yaml"))
    words = [f"seed:={seed}", *CASES[case]]
    if case.startswith("Surveyed"):
        words += [f"world.cameras:={json.dumps([*map(str, files)])}", "world.camera_error:=0"]
        rng, tank = np.random.default_rng(seed), load_config([]).tank
        for file in files:
            (folder / file.name).write_text(dump_camera(surveyed(read_camera(file), tank, rng)))
        files = [folder / file.name for file in files]
    config = load_config([*words, f"tracker.cameras:={json.dumps([*map(str, files)])}"])
    run("simulate", *pattern_arguments(config, folder), f"out:={folder / 'run'}")


def judge(folder):
    config = read_config(folder / "run")
    before = load_cameras(config.tracker)
    mounted = load_true_cameras(config.world, before)
    true = CameraRig(config.world, mounted, config.rng("cameras")).cameras
    started = time.process_time()
    result = json.loads(run("calibrate", "refine", folder / "run", "--out", folder, "--json"))
    seconds = time.process_time() - started
    after = [read_camera(Path(camera["file"])) for camera in result["cameras"]]
    return result | {
        "true": [true_errors(true, each, config.tank) for each in (before, after)],
        "seconds": seconds,
    }


def measure(mission):
    with tempfile.TemporaryDirectory() as name:
        fly(folder := Path(name), *mission)
        fit = json.loads(run("identify", folder / "run", "--out", folder / "fit", "--json"))
        summary = json.loads((folder / "run/summary.json").read_text())
        return judge(folder) | {"trusted": fit["trusted"], "flown": summary["elapsed_s"]}


def change(pairs):
    """The medians before and after, in millimetres."""
    return "{:.0f} to {:.1f}".format(*1e3 * np.median(pairs, axis=0))


def worst(pairs):
    """The largest ratio of after to before."""
    return f"{max(after / before for before, after in pairs):.2f}"


def main():
    parser = options(__doc__, seeds=4)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=[*CASES], help="rows to fly")
    args = parser.parse_args()
    heading(
        *("Calibration", "Cameras", "True disagreement (mm)", "Worst ratio", "As stated (mm)"),
        *("True position error (mm)", "Worst ratio", "`improved`", "`identify` trusts"),
    )
    everything = []
    with ProcessPoolExecutor(args.jobs) as pool:
        for number, case in enumerate(CASES):
            for cameras in SETS if case in args.cases else ():
                first = args.first + 100 * (2 * number + [*SETS].index(cameras))
                missions = [(cameras, case, seed) for seed in range(first, first + args.seeds)]
                everything += (results := list(pool.map(measure, missions)))
                apart, off = np.transpose([each["true"] for each in results], (2, 0, 1))
                row(
                    *(case, cameras, change(apart), worst(apart)),
                    change([(each["before_m"], each["after_m"]) for each in results]),
                    *(change(off), worst(off)),
                    *(sum(each[key] for each in results) for key in ("improved", "trusted")),
                )
    flown, seconds = ([each[key] for each in everything] for key in ("flown", "seconds"))
    print(f"\nThe pattern took {min(flown):.0f} to {max(flown):.0f} s.")
    print(f"Refining took at most {max(seconds):.1f} s of processor time.")


if __name__ == "__main__":
    main()
