"""Four vehicles beside one, for both allocations and with a link cut, on the closed loop."""

import numpy as np
from missions import column, count, fly_all, heading, interval, options, row


def main() -> None:
    args = options(__doc__, seeds=200).parse_args()
    seeds = range(args.first, args.first + args.seeds)
    cut = "faults:=[{{kind: link_cut, at: {}, duration: 1000, index: {}}}]"
    cases = {
        "One vehicle": lambda seed: [],
        "Four, `free`": lambda seed: ["vehicles:=4", "allocation:=free"],
        "Four, `regions`": lambda seed: ["vehicles:=4", "allocation:=regions"],
        "Four, one link cut": lambda seed: ["vehicles:=4", cut.format(20 + seed % 31, seed % 4)],
    }
    heading(
        *("Team", "Completed", "Time (s)", "Over one's", "Answer's shortfall", "Less one's"),
        *("Regret", "Least separation (m)", "Under 0.7 m", "Blocked a mission", "Wall contacts"),
    )
    alone = None
    for name, words in cases.items():
        runs = fly_all([[f"seed:={seed}", *words(seed)] for seed in seeds], args.jobs)
        seconds = column(runs, "time_s")
        shortfall = np.array([run["answer"]["shortfall"] for run in runs])
        alone = alone or (seconds, shortfall)
        gaps = np.array([run.get("min_separation_m", np.inf) for run in runs])
        row(
            name,
            f"{(column(runs, 'outcome') == 'completed').sum()} of {len(runs)}",
            interval(seconds),
            f"{seconds.mean() / alone[0].mean():.2f}",
            interval(shortfall, 2),
            interval(shortfall - alone[1], 2),
            interval(column(runs, "regret")),
            f"{gaps.min():.3f}" if np.isfinite(gaps.min()) else "",
            (gaps < 0.7).sum(),
            f"{count(runs, 'blocked') / len(runs):.1f}",
            column(runs, "wall_contacts").sum(),
        )


if __name__ == "__main__":
    main()
