"""The thesis's law beside the real tank, and `compensated` beside the thesis's law."""

import itertools
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Circle
from missions import Summary, column, count, fly_all, fly_one, heading, interval, options, row

from beluga_mab.common.share import SHARE
from beluga_mab.common.tank import Tank
from beluga_mab.common.topics import TRUTH
from beluga_mab.mission.arguments import load_config
from beluga_mab.mission.inputs import prepare

# Seconds and mean speed of the thesis's three runs (table 5.1), by λ.
REAL_TANK = {1: (455, 0.260), 5: (386, 0.216), 25: (341, 0.255)}
GRADIENT = 0.85  # least correlation with x of a field like the thesis's
UPSETS = {
    "Tail +15°": ["world.tail_misalignment:=0.262"],
    "Tail -15°": ["world.tail_misalignment:=-0.262"],
    **{
        f"Mass x{mass}, drag x{drag}": [f"world.mass_factor:={mass}", f"world.drag_factor:={drag}"]
        for mass in (0.6, 1.4)
        for drag in (0.6, 1.4)
    },
    "Reverse at 30%": ["world.reverse_efficiency:=0.3"],
    "Tether 1.5 N, buoyancy 1 N": ["world.tether_pull:=1.5", "world.buoyancy:=1"],
    "The 2013 vehicle": [f"world.profile:={SHARE / 'config' / 'profiles' / '2013.yaml'}"],
}


def gradient_seeds(first: int) -> Iterator[int]:
    """Seeds whose field is, like the thesis's, almost a gradient across the tank."""
    for seed in itertools.count(first):
        _, inputs = prepare(load_config(["config:=thesis", f"seed:={seed}"]))
        if np.corrcoef(np.array(inputs.points)[:, 0], inputs.values)[0, 1] > GRADIENT:
            yield seed


def replay(folder: Path, summary: Summary, length: int = 120) -> list[str]:
    """The arguments that fly a mission's arms again."""
    path = folder / f"{len(list(folder.iterdir()))}.csv"
    path.write_text("\n".join(["arm", *map(str, summary["sequence"][:length])]))
    return ["policy:=sequence", f"sequence:={path}", f"seed:={summary['seed']}"]


def report(name: str, runs: list[Summary], baseline: list[Summary]) -> None:
    reached = (column(runs, "steps") == 120).sum()
    row(
        name,
        len(runs),
        f"{column(runs, 'time_s').sum() / column(baseline, 'time_s').sum():.3f}",
        f"{column(runs, 'max_radius_m').max():.2f}",
        column(runs, "wall_contacts").sum(),
        f"{column(runs, 'tether_turns').max():.1f}",
        count(runs, "stall"),
        len(runs) - reached + count(runs, "unreachable"),
    )


def plot(words: list[str], path: Path) -> None:
    """Both laws on the same arms."""
    figure = Figure(figsize=(11, 4), layout="constrained")
    *plans, race = figure.subplots(1, 3)
    for plan, law, colour in zip(plans, ("thesis", "compensated"), ("C1", "C0"), strict=True):
        log = fly_one([*words, f"controller:={law}", "dwell:=0"])
        track, stamps = (
            log.table(TRUTH, 0, "x", "y"),
            np.array([each.stamp for each in log.samples]),
        )
        plan.add_patch(Circle((0, 0), Tank().radius, fill=False))
        plan.add_patch(Circle((0, 0), 2.8, fill=False, linestyle=":", color="grey"))
        plan.plot(track[:, 1], track[:, 2], color=colour, linewidth=0.9)
        plan.plot(*(np.interp(stamps, track[:, 0], track[:, k]) for k in (1, 2)), "k.")
        seconds = stamps - stamps[0]
        plan.set(title=f"{law}: {seconds[-1]:.0f} s", xlabel="x (m)", ylabel="y (m)", aspect=1)
        race.plot(seconds, np.arange(1, len(stamps) + 1), color=colour, label=law)
    race.set(xlabel="time (s)", ylabel="samples")
    race.legend()
    figure.savefig(path, dpi=80)


def main(folder: Path) -> None:
    parser = options(__doc__, seeds=10)
    parser.add_argument("--profile", type=Path, help="also fly a profile from `identify`")
    parser.add_argument("--routes", type=int, default=2, help="of each λ, for both laws")
    parser.add_argument("--plot", type=Path, help="where to draw both laws side by side")
    args = parser.parse_args()
    seeds = list(itertools.islice(gradient_seeds(args.first), args.seeds))
    heading("λ (m)", "Time (s)", "Real tank", "Ratio", "Flown (m)", "Speed (m/s)", "Real tank")
    thesis = []
    for scale, (real, speed) in REAL_TANK.items():
        words = ["config:=thesis", f"length_scale:={scale}"]
        runs = fly_all([[*words, f"seed:={seed}"] for seed in seeds], args.jobs)
        seconds, metres = column(runs, "time_s"), column(runs, "distance_m")
        ratio = f"{seconds.mean() / real:.2f}"
        mean_speed = f"{metres.sum() / seconds.sum():.3f}"
        row(scale, interval(seconds), real, ratio, interval(metres), mean_speed, f"{speed:.3f}")
        thesis += runs[: args.routes]
    again = [replay(folder, run) for run in thesis]
    if args.plot:
        plot(replay(folder, thesis[len(thesis) // 2], 40), args.plot)
    upsets = UPSETS | ({"Fitted profile": [f"profile:={args.profile}"]} if args.profile else {})
    few = slice(None, None, 3)
    for dwell in (0, 1):
        heading(
            f"`dwell:={dwell}`", "Missions", "Time over `thesis`", "Largest radius (m)",
            "Wall contacts", "Most turns", "Stalls", "Arms missed",
        )  # fmt: skip
        missions = [[*words, f"dwell:={dwell}"] for words in again]
        if dwell:
            thesis = fly_all([[*words, "controller:=thesis"] for words in missions], args.jobs)
        report("`thesis`", thesis, thesis)
        report("`compensated`", fly_all(missions, args.jobs), thesis)
        for name, upset in upsets.items():
            runs = fly_all([[*words, *upset] for words in missions[few]], args.jobs)
            report(name, runs, thesis[few])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
