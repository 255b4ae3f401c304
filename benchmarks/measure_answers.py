"""How good, how honest and how quick a search's answer is, on fields that it is told nothing of.

Run as `python benchmarks/measure_answers.py MEASUREMENT`. By default it uses the families and seeds
that the policies were tuned on; `--families all --seeds 1000:1030` adds those that they were not.
"""

import argparse
import hashlib
import json
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
from peers import OPTIMISERS, PEERS
from threadpoolctl import threadpool_limits
from timed_trials import DWELL, SPEED, Trial, World

from beluga_mab import Search
from beluga_mab.common.files import write_atomic
from beluga_mab.field.functions import FAMILIES

TUNED_ON = ["branin", "hartmann3", "plume", "two_peaks", "smooth_random", "rough_random"]
GROUPS = {
    "tuned-on": TUNED_ON,
    "held-out": [family for family in FAMILIES if family not in TUNED_ON],
    "all": list(FAMILIES),
}
WITH_A_SOURCE = ("plume", "two_peaks", "meander")
FLOOR = 0.001  # of the range: the least that a mean counts as in a ratio
RESAMPLES = 2000
SURE, SDS_95 = 0.9, 1.96
MOMENTS = (0.1, 0.2, 0.3, 0.5, 0.75)  # shares of the budget, beside its end
LOW_NOISE = 0.05


def searcher(name, world):
    if name in PEERS:
        return PEERS[name](world)
    trial = world.trial
    clock = {"time_budget": trial.budget, "speed": SPEED, "dwell": DWELL}
    return Search(world.points, policy=name, seed=trial.seed, **clock)


def run(args, measure, cells):
    """For each cell, a searcher's name and a trial, an array of `measure` with a row a seed."""
    jobs = [(name, trial._replace(seed=seed)) for name, trial in cells for seed in args.seeds]
    if args.workers == 1:
        results = [measure(*job) for job in jobs]
    else:
        with ProcessPoolExecutor(args.workers, None, threadpool_limits, (1,)) as pool:
            results = list(pool.map(measure, *zip(*jobs, strict=True)))
    return np.reshape(results, (len(cells), len(args.seeds), *np.shape(results[0]))).astype(float)


def table(caption, header, rows):
    print(f"{caption}\n")
    for row in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(f'{c:.3f}' if isinstance(c, float) else str(c) for c in row)} |")
    print(flush=True)


def share(part, whole):
    return f"{part / whole:.1%} of {whole:.0f}" if whole else "none"


def groups_of(families):
    """Each group's name, and the positions in `families` of its members."""
    found = {name: np.flatnonzero(np.isin(families, group)) for name, group in GROUPS.items()}
    found = {name: members for name, members in found.items() if len(members)}
    return found if len(found) == len(GROUPS) else dict([next(iter(found.items()))])


def errors(cache, name, trial):
    """The final answer's shortfall and its map's RMS error."""
    world, kept = World(trial), None
    if cache and name in PEERS:
        key = repr((name, trial)).encode() + world.values.round(4).tobytes()
        kept = cache / f"{hashlib.sha256(key).hexdigest()[:24]}.json"
        if kept.exists():
            return json.loads(kept.read_text())
    answer = world.final_answer(searcher(name, world))
    result = [world.shortfall(answer), world.map_error(answer)]
    if kept:
        write_atomic(kept, json.dumps(result))
    return result


def shortfall(args):
    """The shortfall of `find` beside the peers', and the error of `map` beside the survey's."""
    if args.cache:
        args.cache.mkdir(parents=True, exist_ok=True)
    trials = [Trial(f, 0, noise, args.budget) for f, noise in product(args.families, args.noises)]
    shape, results = (len(args.families), len(args.noises), len(args.seeds), 2), {}
    for name in (*PEERS, *args.policies):
        cells = [(name, trial) for trial in trials]
        results[name] = run(args, partial(errors, args.cache), cells).reshape(shape)
    for column, (what, policy, peers) in enumerate(
        [("shortfall", "find", list(PEERS)), ("RMS error of the map", "map", ["Survey"])]
    ):
        names = [*peers, *[name for name in args.policies if name == policy]]
        scores = np.array([results[name][..., column] for name in names])
        means = scores.mean(axis=-1)
        if policy in names:
            names, means = [*names, "Ratio"], np.array([*means, ratios(scores)])
        rows = [
            [family, f"{noise:g}", *means[:, f, n]]
            for (f, family), (n, noise) in product(enumerate(args.families), enumerate(args.noises))
        ]
        caption = f"Mean {what} after {args.budget:g} s, over {len(args.seeds)} seeds."
        table(caption, ["Family", "Noise", *names], rows)
        if policy in names:
            summarise_ratios(args, policy, scores)


def ratios(scores):
    """In each cell, the last searcher's mean over seeds as a share of the best other's."""
    means = scores.mean(axis=-1).clip(min=FLOOR)
    return means[-1] / means[:-1].min(axis=0)


def summarise_ratios(args, policy, scores):
    """`scores` is indexed by searcher, family, noise and seed."""
    rng, seeds = np.random.default_rng(0), scores.shape[-1]
    picks = rng.integers(seeds, size=(RESAMPLES, seeds))
    logs = np.log([ratios(scores[..., pick]) for pick in (np.arange(seeds), *picks)])

    def interval(cells):
        means = np.exp(cells.reshape(len(logs), -1).mean(axis=1))
        return "{:.2f} ({:.2f} to {:.2f})".format(means[0], *np.percentile(means[1:], [2.5, 97.5]))

    rows = [
        [group, *map(interval, np.moveaxis(logs[:, members], 2, 0)), interval(logs[:, members])]
        for group, members in groups_of(args.families).items()
    ]
    caption = (
        f"`{policy}` over the best peer of each cell: geometric means, with 95% intervals from "
        f"resampling the seeds. A mean under {FLOOR} of the range counts as {FLOOR}."
    )
    table(caption, ["Families", *(f"Noise {noise:g}" for noise in args.noises), "Any noise"], rows)


def claims(name, trial):
    """At each moment: is the answer sure, is it sure and right, and what do its intervals cover?"""
    world, rows = World(trial), []
    search = searcher(name, world)
    for _ in world.play(search, [trial.budget * moment for moment in MOMENTS]):
        answer = search.answer()
        sure, right = answer.probability >= SURE, world.shortfall(answer) == 0
        covered = np.abs(answer.mean - world.values) <= SDS_95 * answer.sd + 1e-9
        rows.append([sure, sure and right, covered.mean()])
    return rows


def calibration(args):
    """Whether stated probabilities and intervals hold, at several moments of a search."""
    probes = {f"noise {noise:g}": (noise, 0.0) for noise in args.noises}
    probes |= {f"rounded to {step:g}": (0.0, step) for step in args.steps}
    header = ["Right, of those sure", "Coverage", "Least coverage", "Sure at the end"]
    for policy in args.policies:
        cells = [
            (policy, Trial(family, 0, noise, args.budget, step))
            for family, (noise, step) in product(args.families, probes.values())
        ]
        found = run(args, claims, cells)
        found = found.reshape(len(args.families), len(probes), *found.shape[1:])
        labels = np.array([[f"{f}, {probe}" for probe in probes] for f in args.families])
        low = [n for n, noise in enumerate(args.noises) if noise <= LOW_NOISE]
        parts = {probe: np.s_[:, n] for n, probe in enumerate(probes)}
        parts |= {f"noise up to {LOW_NOISE}": np.s_[:, low]} if low else {}
        parts |= {family: np.s_[f] for f, family in enumerate(args.families)}
        parts |= {f"**{name}**": members for name, members in groups_of(args.families).items()}
        rows = [[name, *tally(found[part], labels[part])] for name, part in parts.items()]
        times = ", ".join(f"{args.budget * moment:g}" for moment in (*MOMENTS, 1))
        caption = f"`{policy}` at {times} s. An answer is sure if it is stated at {SURE} or more."
        table(caption, ["Searches", *header], rows)


def tally(found, labels):
    sure, right, covered = np.moveaxis(found, -1, 0)
    coverage = covered.mean(axis=(-2, -1)).ravel()
    return [
        share(right.sum(), sure.sum()),
        f"{coverage.mean():.1%}",
        f"{coverage.min():.1%} ({labels.flat[coverage.argmin()]})",
        share(sure[..., -1].sum(), sure[..., -1].size),
    ]


def hits(name, trial):
    """Whether the search ends at the best arm, and whether within one spacing of it."""
    world = World(trial)
    arm = world.final_answer(searcher(name, world)).arm
    miss = np.linalg.norm(world.points[arm] - world.points[world.values.argmax()])
    return [miss == 0, miss < 1.001 * world.spacing]


def faults(args):
    """How often the source is found with a faulty probe, beside a perfect one."""
    families = [family for family in args.families if family in WITH_A_SOURCE] or args.families
    faulty = {"lag": args.lag, "drift": args.drift / 60, "glitches": args.glitches}
    rows = []
    for policy, noise in product(args.policies, args.noises):
        trials = [Trial(f, 0, noise, args.budget, **p) for f in families for p in ({}, faulty)]
        found = run(args, hits, [(policy, trial) for trial in trials]).mean(axis=1)
        found = found.reshape(len(families), 2, 2)
        for family, shares in zip([*families, "**all**"], [*found, found.mean(0)], strict=True):
            rows.append([f"`{policy}`", f"{noise:g}", family])
            for perfect, bad in shares.T:
                rows[-1] += [f"{perfect:.0%}", f"{bad:.0%}", bad / perfect if perfect else ""]
    caption = (
        f"The source found after {args.budget:g} s, over {len(args.seeds)} seeds, with a lag of "
        f"{args.lag:g} s, a drift of {args.drift:g} of the range a minute and "
        f"{args.glitches:.0%} wild readings."
    )
    header = [
        "Best arm, perfect",
        "Faulty",
        "Ratio",
        "Within a spacing, perfect",
        "Faulty",
        "Ratio",
    ]
    table(caption, ["Policy", "Noise", "Family", *header], rows)


def timing(args):
    """The time of one ask and tell at 2,500 arms, beside that of the peers."""
    flat, seconds = [f for f in args.families if FAMILIES[f].axes == 2], defaultdict(list)
    if not flat:
        raise SystemExit("timing needs a family in two dimensions")
    names = (*args.policies, *OPTIMISERS)
    warm_up = Trial(flat[0], args.seeds[0], args.noises[0], args.budget / 2)
    for name in args.policies:  # so that Numba's compiling is not counted
        World(warm_up).final_answer(searcher(name, World(warm_up)))
    for family, noise, seed, name in product(flat, args.noises, args.seeds, names):
        world = World(Trial(family, seed, noise, args.budget, arms_a_side=50))
        world.final_answer(searcher(name, world))
        seconds[name] += world.decisions
    rows = [
        [name, len(times), *(f"{1e3 * t:.1f}" for t in np.percentile(times, [50, 99, 100]))]
        for name, times in seconds.items()
    ]
    caption = f"Milliseconds for an ask and a tell at 2,500 arms, in searches of {args.budget:g} s."
    table(caption, ["Searcher", "Decisions", "Median", "99th percentile", "Worst"], rows)


def seed_range(text):
    first, end = map(int, text.split(":"))
    if not 0 <= first < end:
        raise ValueError(text)
    return range(first, end)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)

    def command(measure, policies, noises, budget, seeds="0:24"):
        sub = commands.add_parser(measure.__name__, help=measure.__doc__)
        sub.set_defaults(measure=measure)
        add = sub.add_argument
        add("--families", nargs="+", default=TUNED_ON, choices=[*GROUPS, *FAMILIES])
        add("--seeds", type=seed_range, default=seeds, metavar="FIRST:END")
        add("--policies", nargs="*", default=policies)
        add("--noises", nargs="+", type=float, default=noises, help="SDs, in shares of the range")
        add("--budget", type=float, default=budget, help="seconds")
        if measure is not timing:
            add("--workers", type=int, default=1)
        return add

    add = command(shortfall, ["find", "map"], [0.05, 0.25], 180.0)
    add("--cache", type=Path, help="a folder for the peers' results; empty it if they change")
    learners = ["adaptive_ucl", "lawnmower", "find", "map"]
    add = command(calibration, learners, [0.0, 0.01, 0.05, 0.25, 0.5], 600.0)
    add("--steps", nargs="*", type=float, default=[0.2], help="roundings of exact readings")
    add = command(faults, ["find"], [0.05], 600.0)
    add("--lag", type=float, default=8.0, help="seconds")
    add("--drift", type=float, default=0.1, help="shares of the range a minute")
    add("--glitches", type=float, default=0.02, help="the share of readings that are wild")
    command(timing, ["find", "map", "adaptive_ucl"], [0.05], 600.0, seeds="0:1")
    args = parser.parse_args()
    args.families = list({f: 0 for name in args.families for f in GROUPS.get(name, [name])})
    with threadpool_limits(1):
        args.measure(args)


if __name__ == "__main__":
    main()
