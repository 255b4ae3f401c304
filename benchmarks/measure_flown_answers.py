"""How far the final answer falls short of the best arm, in flights of a fixed length.

Each policy flies the same fields, with ideal vision. Further arguments, such as `noise_sd:=5`, go
to every mission. Differences are paired by field, against the last policy.
"""

import numpy as np
from missions import column, fly_all, heading, interval, options, row

SURE = 0.9


def main() -> None:
    parser = options(__doc__, seeds=200)
    parser.add_argument("--policies", default="find,adaptive_ucl", help="with commas between")
    parser.add_argument("--budget", type=float, default=232.0, help="seconds")
    parser.add_argument("words", nargs="*", metavar="name:=value", help="for every mission")
    args = parser.parse_args()
    seeds = range(args.first, args.first + args.seeds)
    common = f"time_budget:={args.budget}", *args.words
    flown = {
        policy: fly_all([(f"policy:={policy}", f"seed:={s}", *common) for s in seeds], args.jobs)
        for policy in args.policies.split(",")
    }
    answers = {policy: [run["answer"] for run in runs] for policy, runs in flown.items()}
    *_, last = flown
    heading(
        *("Policy", "Completed", "Shortfall", f"Difference from {last}", "Right"),
        *("Mean stated probability", f"Right, of those at {SURE}", "Samples", "Speed (m/s)"),
    )
    for policy, runs in flown.items():
        shortfall, stated = (column(answers[policy], key) for key in ("shortfall", "probability"))
        row(
            policy,
            f"{np.sum(column(runs, 'outcome') == 'completed')} of {len(runs)}",
            interval(shortfall, 2),
            "" if policy == last else interval(shortfall - column(answers[last], "shortfall"), 2),
            f"{np.mean(shortfall == 0):.2f}",
            f"{stated.mean():.2f}",
            f"{np.sum(shortfall[stated >= SURE] == 0)} of {np.sum(stated >= SURE)}",
            f"{column(runs, 'steps').mean():.0f}",
            f"{column(runs, 'mean_speed_mps').mean():.2f}",
        )


if __name__ == "__main__":
    main()
