"""A field of one's own, for a study: `field: leak.py:leak`."""

import numpy as np


def leak(places: np.ndarray, rng: np.random.Generator, width: float = 0.8) -> np.ndarray:
    """Degrees Celsius around a warm leak, which lies somewhere else in each trial."""
    source = rng.uniform(-1.5, 1.5, 2)
    return np.asarray(18 + 2 * np.exp(-np.hypot(*(places[:, :2] - source).T) / width))
