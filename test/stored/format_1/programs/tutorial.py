import numpy as np

from beluga_mab import Search

rng = np.random.default_rng(0)
points = rng.uniform(0, 10, (200, 2))
search = Search(points, horizon=150)
for _ in range(150):
    arm = search.ask()
    search.tell(arm, -np.linalg.norm(points[arm] - (7, 3)) + rng.normal())
answer = search.answer()
print(answer.location, answer.probability)
