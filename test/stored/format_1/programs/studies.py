from beluga_mab.study import grid, runner
from beluga_mab.study.problem import prepare

cells = grid.cells({"policies": ["ucb", "ucl"], "steps": 200, "trials": 100})
for result in runner.run(prepare(cells)):
    print(result.problem.policy.policy, result.total("regret"))
