"""Hard worlds drawn from a seed, and what a search on default settings makes of them."""

import numpy as np

from beluga_mab.common import topics
from beluga_mab.common.share import SHARE
from beluga_mab.mission.arguments import load_config
from beluga_mab.mission.driver import Mission
from beluga_mab.mission.inputs import prepare

CAMERAS = SHARE / "config" / "cameras"
TILTED = ",".join(map(str, sorted(CAMERAS.glob("camera*.yaml"))))
VEHICLE_2013 = SHARE / "config" / "profiles" / "2013.yaml"


def draw_world(seed, photographs=()):
    """The arguments of one world, by name. Only the cameras' places are told to the software."""
    rng = np.random.default_rng([seed, 11])
    world = {
        "seed": seed,
        "tracker.cameras": TILTED if rng.random() < 0.5 else None,
        "world.profile": VEHICLE_2013 if rng.random() < 0.5 else None,
        "world.camera_error": round(rng.uniform(0, 1.5), 2),
        "world.camera_delay": round(rng.uniform(0, 0.25), 3),
        "world.camera_clock_error": round(rng.uniform(0, 1), 2),
        "world.mass_factor": rng.choice([0.7, 1.3]),
        "world.drag_factor": rng.choice([0.7, 1.3]),
    }
    if photographs:
        chosen = rng.choice(len(photographs), 4, replace=False)
        world["rendering.backgrounds"] = ",".join(str(photographs[index]) for index in chosen)
    return {name: value for name, value in world.items() if value is not None}


def mission_in(world):
    return Mission(*prepare(load_config([f"{name}:={value}" for name, value in world.items()])))


def errors_and_variances(log, vehicle=0):
    """Of the eight values of each estimate, against the truth at its stamp."""
    truth = np.array([state[:9] for state in log.records(topics.TRUTH, vehicle)])
    truth[:, 4] = np.unwrap(truth[:, 4])
    states = log.records(topics.ODOMETRY, vehicle)
    stamps, *values = np.array([state[:9] for state in states]).T
    errors = np.transpose(values) - np.transpose(
        [np.interp(stamps, truth[:, 0], column) for column in truth.T[1:]]
    )
    errors[:, 3] = np.angle(np.exp(1j * errors[:, 3]))
    return errors, np.array([state.variance for state in states])
