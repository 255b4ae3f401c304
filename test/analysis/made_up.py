"""A scripted run whose figures are known in closed form, for tests and benchmarks."""

import math

import numpy as np

from beluga_mab.analysis.bag_writer import BagWriter
from beluga_mab.analysis.log import RunLog
from beluga_mab.common import records, topics
from beluga_mab.common.files import dump_yaml

LEG_SECONDS = 3
ERROR = 0.01
"""The estimate is this far from the truth in x, and in yaw."""


def script(*, steps=12, vehicles=1, seed=0, virtual=True, minimise=False, start=0.0, spacing=0.8):
    """Yield (topic, index, record, stamp): straight legs of 2 s, each followed by a 1 s dwell."""
    rng = np.random.default_rng(seed)
    axis = np.arange(-int(2.7 / spacing), int(2.7 / spacing) + 1) * spacing
    points = np.array([(x, y, 2.0) for x in axis for y in axis if math.hypot(x, y) <= 2.7])
    truth = 60 + 45 * np.exp(-((points[:, 0] - 1.3) ** 2 + (points[:, 1] + 0.7) ** 2) / 4)
    config = {"policy": "ucl", "seed": seed, "controller": "thesis", "length_scale": 5.0}
    config |= {"vehicles": vehicles, "tank": {"radius": 3.2, "water_level": 2.38}}
    values = tuple(truth.tolist()) if virtual else ()
    yield topics.CONFIG, 0, dump_yaml(config), start
    yield (
        topics.ARMS,
        0,
        records.Arms(start, *map(tuple, points.T.tolist()), values, minimise),
        start,
    )
    yield topics.EVENTS, 0, records.Event(start, -1, "phase", "running"), start
    regions = np.array_split(np.arange(len(points)), vehicles)
    places = [points[region[0]] for region in regions]
    visits = np.zeros(len(points))
    step, now = 0, start
    for leg in range(steps // vehicles):
        arms = [int(rng.choice(region)) for region in regions]
        began = start + leg * LEG_SECONDS
        for v, arm in enumerate(arms):
            goal = records.Waypoint(began, step + v + 1, arm, *points[arm].tolist(), 1.0, "a")
            yield topics.WAYPOINT, v, goal, began
        for tick in range(1, 30 * LEG_SECONDS + 1):
            now = began + tick / 30
            for v, arm in enumerate(arms):
                yield from _tick(v, now, places[v], points[arm], min(tick / 60, 1), virtual)
        for v, arm in enumerate(arms):
            step, places[v] = step + 1, points[arm]
            visits[arm] += 1
            value = float(truth[arm] + rng.normal(0, 5))
            yield topics.SAMPLES, 0, records.Sample(now, v, step, arm, value, began + 2), now
            mean = 75 + (truth - 75) * step / (step + 5)
            best = int(mean.argmin() if minimise else mean.argmax())
            sd = tuple((20 / np.sqrt(1 + visits + step / 9)).tolist())
            belief = records.Belief(
                now, step, best, step / (step + 9), 5.0, tuple(mean.tolist()), sd
            )
            yield topics.BELIEF, 0, belief, now
        yield topics.STATUS, 0, records.Status(now, "running", "", step, steps, -1, 1.0, "a"), now
    yield topics.STATUS, 0, records.Status(now, "completed", "", step, steps, -1, 2.5, "a"), now


def _tick(vehicle, now, origin, goal, share, virtual):
    x, y, z = (origin + (goal - origin) * share).tolist()
    yaw = math.atan2(goal[1] - origin[1], goal[0] - origin[0])
    if virtual:
        yield topics.TRUTH, vehicle, records.State(now, x, y, z, yaw), now
    estimate = records.State(now, x + ERROR, y, z, yaw + ERROR, 0.3, variance=(1e-4,) * 8)
    yield topics.ODOMETRY, vehicle, estimate, now
    yield topics.HEIGHT, vehicle, records.Height(now, z), now
    sighting = records.Sighting(now, int(x > 0), x, y, z, 0.1, 0.1, yaw, 0.01, 0.02)
    yield topics.SIGHTING, vehicle, sighting, now
    thrust = 255.0 if share <= 0.5 else 40.0
    yield topics.COMMAND, vehicle, records.Command(now, thrust, 0.1, -20.0, "a"), now


def make_log(messages):
    log = RunLog()
    for topic, index, record, _ in messages:
        log.add(topic, index, record)
    return log


def make_bag(folder, messages, *, namespace="sim"):
    writer = BagWriter(folder, namespace=namespace)
    for message in messages:
        writer.write(*message)
    writer.close()
    return folder
