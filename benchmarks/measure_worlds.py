"""Default searches through rendered images in hard worlds, beside the same routes in a perfect one.

    ./run python benchmarks/measure_worlds.py [--seeds 200] [--rows FILE.jsonl]

The perfect world has the same vehicle, whose true model is the profile, and exact, prompt cameras
that see every place. The lab's photographs are found through BELUGA_MAB_DATA.
"""

import json
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
from missions import column, heading, options, row
from scenes import FRAMES

from beluga_mab.analysis.summary import summarise
from beluga_mab.common import topics
from beluga_mab.common.records import Phase
from beluga_mab.vehicle.settings import Profile, dump_profile

sys.path.append(str(Path(__file__).parents[1] / "test"))
from mission.worlds import TILTED, draw_world, errors_and_variances, mission_in

PERFECT = {"tracker.cameras": TILTED, "world.camera_error": 0, "world.camera_delay": 0}
PERFECT |= {"estimator.camera_error": 0, "vision": "ideal", "policy": "sequence"}
OF_THE_VEHICLE = ("seed", "world.profile", "world.mass_factor", "world.drag_factor")
CHI_SQUARE_95 = 5.99  # with two degrees of freedom


def fly(world):
    """The mission, and the seconds from its start to its end."""
    mission = mission_in(world)
    while not mission.ended:
        mission.step()
    statuses = mission.close().records(topics.STATUS)
    began = next((status for status in statuses if status.phase == Phase.RUNNING), statuses[-1])
    return mission, statuses[-1].stamp - began.stamp


def perfect_seconds(world, true_model, sequence):
    with tempfile.TemporaryDirectory() as scratch:
        route, profile, lab = (Path(scratch, name) for name in ("a.csv", "b.yaml", "c.yaml"))
        route.write_text("\n".join(["arm", *map(str, sequence)]))
        profile.write_text(dump_profile(Profile(**true_model)))
        lab.write_text(dump_profile(Profile()))
        vehicle = {"world.profile": lab} | {k: world[k] for k in OF_THE_VEHICLE if k in world}
        return fly(vehicle | PERFECT | {"sequence": route, "profile": profile})[1]


def measure(changes, seed):
    world = draw_world(seed, sorted(FRAMES.glob("*.png"))) | changes
    mission, seconds = fly(world)
    summary = summarise(mission.log)
    figures = {"tilted": "tracker.cameras" in world, "fitted": "world.profile" in world}
    if not summary["steps"]:
        return summary | figures
    errors, variances = errors_and_variances(mission.log)
    squares = errors**2 / variances
    true_model = vars(mission.tank.world.model)
    return summary | figures | {
        "seconds": seconds,
        "perfect": perfect_seconds(world, true_model, summary["sequence"]),
        "position_inside": np.mean(squares[:, :2].sum(axis=1) < CHI_SQUARE_95),
        "heading_inside": np.mean(squares[:, 3] < 1.96**2),
    }  # fmt: skip


def report(name, runs):
    done = [run for run in runs if run["outcome"] == "completed"]
    seconds, perfect = column(done, "seconds"), column(done, "perfect")
    centimetres = 100 * column(done, "pose_rms_m")
    row(
        name,
        f"{len(done)} of {len(runs)}",
        column(runs, "wall_contacts").sum(),
        sum(len(run["masked"]) for run in runs),
        sum(bool(run["warnings"]) for run in runs),
        f"{seconds.sum() / perfect.sum():.3f} ({(seconds / perfect).max():.2f})",
        f"{column(done, 'tether_turns').max():.2f}",
        f"{column(done, 'max_speed_mps').max():.2f}",
        f"{np.median(centimetres):.1f} ({centimetres.max():.1f})",
        *(
            f"{column(done, key).mean():.1%} ({column(done, key).min():.0%})"
            for key in ("position_inside", "heading_inside")
        ),
    )


def main():
    parser = options(__doc__, seeds=200)
    parser.add_argument("--rows", type=Path, help="where to keep each mission's figures")
    parser.add_argument("changes", nargs="*", metavar="name:=value", help="for every world")
    args = parser.parse_args()
    changes, runs = dict(word.split(":=") for word in args.changes), []
    with ProcessPoolExecutor(args.jobs) as pool:
        for run in pool.map(partial(measure, changes), range(args.first, args.first + args.seeds)):
            runs.append(run)
            if args.rows:
                args.rows.write_text("".join(json.dumps(each) + "\n" for each in runs))
    heading(
        "Missions", "Completed", "Wall contacts", "Arms left out", "With a warning",
        "Time over perfect (worst)", "Most twist (turns)", "Top speed (m/s)",
        "Position RMS in cm: median (worst)",
        "Position inside its 95% ellipse (worst)", "Heading inside its 95% interval (worst)",
    )  # fmt: skip
    report("All", runs)
    for key, names in (("tilted", ("Untilted cameras", "Tilted cameras")),
                       ("fitted", ("The lab's vehicle", "The 2013 vehicle"))):  # fmt: skip
        for wanted, name in enumerate(names):
            report(name, [run for run in runs if run[key] == wanted])


if __name__ == "__main__":
    main()
