import numpy as np

from beluga_mab import Search

rng = np.random.default_rng(0)
points = rng.uniform(0, 100, (60, 2))  # (arms, 1 to 3), in any unit of length
temperature = 14 + points[:, 0] / 50

search = Search(points, horizon=150)  # adaptive_ucl, told nothing about the field
for _ in range(150):
    arm = search.ask()
    search.tell(arm, temperature[arm] + rng.normal(0, 0.2))

answer = search.answer()
print(answer.location, answer.probability)
