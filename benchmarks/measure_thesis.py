"""The thesis's studies beside reference values from 10,000 trials of an independent implementation.

Run as `python benchmarks/measure_thesis.py [TRIALS]`; by default the studies have their own sizes.
A value agrees if the two 95% intervals overlap.
"""

import sys

from beluga_mab.study import catalogue, grid, runner, tables
from beluga_mab.study.problem import prepare

# For each λ*, in the order of the study's policies: mean and half-width.
LINE_REGRET = [
    [(3740, 23), (2653, 25), (2915, 31), (2468, 29), (2800, 27)],
    [(4531, 25), (3623, 27), (3981, 48), (3254, 83), (3133, 31)],
    [(5063, 26), (4260, 28), (4576, 48), (4301, 110), (3383, 31)],
    [(5654, 29), (5248, 27), (5366, 32), (6173, 117), (3582, 29)],
]
TANK_REGRET = [
    [(9815, 28), (5530, 37), (5181, 48), (5599, 114), (8649, 181), (17232, 274)],
    [(11095, 28), (8175, 34), (7507, 39), (4692, 41), (4302, 66), (9222, 142)],
    [(9763, 38), (8689, 32), (8410, 31), (6293, 30), (4320, 34), (5480, 62)],
]
TANK_DISTANCE = [
    [(699, 4), (491, 4), (267, 3), (132, 2), (115, 1), (388, 2)],
    [(975, 4), (767, 4), (571, 5), (306, 3), (202, 2), (459, 2)],
    [(1292, 2), (1119, 3), (943, 4), (628, 3), (404, 3), (568, 2)],
]


def compare(title, results, metric, reference):
    width, results = len(reference[0]), iter(results)
    lines, agreeing = [], 0
    for values in reference:
        part, cells = [next(results) for _ in values], []
        for result, (value, margin) in zip(part, values, strict=True):
            mean, ci95 = result.total(metric)
            agrees = abs(mean - value) <= ci95 + margin
            agreeing += agrees
            cells.append(f"{mean:,.0f} ± {ci95:.0f}" + ("" if agrees else f" (not {value:,})"))
        lines.append([f"{part[0].problem.cell.field.length_scale:g}", *cells])
    print(f"\n{title}: {agreeing} of {width * len(reference)} agree\n")
    for line in (["λ*", *map(tables.label, part)], ["---"] * (width + 1), *lines):
        print("| " + " | ".join(line) + " |")


def main(trials):
    line, tank = (catalogue.find(name)[0] for name in ("line", "tank"))
    gross = {
        "field": {"length_scale": [1, 5, 25]},
        "policy": {"policy": "ucl", "length_scale": 1e4},
    }
    cells = sorted(tank.cells + grid.cells(gross), key=lambda cell: cell.field.length_scale)
    line, tank = (
        runner.run(prepare(study.resized(trials=trials).cells))
        for study in (line, tank._replace(cells=cells))
    )
    compare("Line, regret", line, "regret", LINE_REGRET)
    compare("Tank, regret", tank, "regret", TANK_REGRET)
    compare("Tank, distance in metres", tank, "distance_m", TANK_DISTANCE)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else None)
