"""The Monte-Carlo engine, beside batched NumPy and the thesis's inversion at every step."""

import tempfile
from pathlib import Path

from baselines import batched_ucl, inverting_ucl
from harness import Row, command, timed

from beluga_mab.study import catalogue, grid, runner
from beluga_mab.study.problem import prepare


def rows():
    def problems(trials, policy="ucl"):
        return prepare(grid.cells({"policy": policy, "trials": trials, "seed": 7}))

    (problem,) = problems(125)
    runner.run([problem])
    draws, points = problem.draws(0, 125), problem.points
    batched = timed(lambda: batched_ucl(points, 5.0, draws.fields, draws.noise), repeat=3) / 125
    inverting = timed(lambda: inverting_ucl(points, 5.0, draws.fields[0], draws.noise[0]))
    for trials in (1000, 10_000):
        cell, size = problems(trials), f"37 arms, {trials:,} trials of 1,000 steps"
        seconds = timed(lambda cell=cell: runner.run(cell), repeat=3)
        note = "the peer's time is scaled up from 125 trials, its fastest batch"
        yield Row("study: ucl", "Python", size, seconds, "batched NumPy", batched * trials, note)
    cell = problems(1000, "adaptive_ucl")
    size = "37 arms, 1,000 trials of 1,000 steps"
    yield Row("study: adaptive_ucl", "Python", size, timed(lambda: runner.run(cell), repeat=1))

    cells = [cell for study in catalogue.find("thesis") for cell in study.cells]
    steps = sum(c.trials * c.steps for c in cells if c.policy.policy == "ucl")
    with tempfile.TemporaryDirectory() as folder:

        def study(*words):
            out = Path(folder, "_".join(map(str, words)))
            return timed(lambda: command("study", *words, "--out", out), repeat=1)

        size, note = f"{steps / 1e6:.0f} million ucl steps", "the peer is scaled up from one trial"
        peer = "inverting at each step", inverting * steps / 1000
        yield Row("study thesis", "command line", size, study("thesis"), *peer, note)
        for trials in (1000, 10_000):
            size = f"15 cells of {trials:,} trials"
            yield Row("study tank", "command line", size, study("tank", "--trials", trials))


if __name__ == "__main__":
    print(*rows(), sep="\n")
