import tracemalloc

import numpy as np
import pytest

from beluga_mab.common import kernels
from beluga_mab.common.kernels import correlation, distances, draw_fields
from beluga_mab.field.layouts import box


@pytest.mark.parametrize("kernel", range(4))
@pytest.mark.parametrize("by_waves", [False, True])
@pytest.mark.parametrize("scale", [0.3, 1000.0])
def test_fields_have_the_kernels_variogram(monkeypatch, kernel, by_waves, scale):
    if by_waves:
        monkeypatch.setattr(kernels, "EXACT_POINTS", 0)
        monkeypatch.setattr(kernels, "FIELD_WAVES", 256)
    points = np.array([[0, 0, 0], [0.1, 0, 0], [0, 0.3, 0.3], [3, 1, 0]])
    fields = draw_fields(points, kernel, scale, np.random.default_rng(0), 1500)
    expected = 2 - 2 * correlation(kernel, distances(points[:1], points[1:])[0] / scale)
    assert (fields[:, 1:] - fields[:, :1]).var(axis=0) == pytest.approx(expected, rel=0.15)
    assert fields.var(axis=0) == pytest.approx(1, rel=0.15)


def test_a_large_field_needs_little_memory():
    points = box([39.9, 24.9], 0.1)
    tracemalloc.start()
    field = draw_fields(points, kernels.EXPONENTIAL, 0.5, np.random.default_rng(0), 1)[0]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 30e6
    assert np.corrcoef(field[1:], field[:-1])[0, 1] == pytest.approx(np.exp(-0.2), abs=0.03)
