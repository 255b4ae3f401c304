"""Wild messages within one sample of a real probe."""

import numpy as np
import pytest

from beluga_mab.common.spikes import find_wild


def wild_in(stream, window=10):
    """The stream's wild messages, judged a window at a time as the sensor does."""
    ends = range(window, len(stream) + 1, window)
    found = [find_wild(stream[end - window : end], stream[:end][-200:]) for end in ends]
    return np.flatnonzero(np.concatenate(found)).tolist()


def noisy(sd, step=0.0, level=21.03, count=3000):
    stream = np.random.default_rng(0).normal(level, sd, count)
    return (stream / step).round() * step if step else stream


@pytest.mark.parametrize("window", [3, 10, 50])
@pytest.mark.parametrize(
    "stream",
    [
        noisy(0.05),
        noisy(0.0),
        noisy(0.01, step=0.1),
        noisy(0.01, step=0.0977),
        noisy(0.2, step=1.0, level=0.0),
        noisy(1e-9, level=1e-6),
        noisy(20.0, step=100.0, level=101_325.0),
    ],
    ids=["noisy", "exact", "rounded", "converted", "counts", "tiny", "pascals"],
)
def test_a_sound_stream_keeps_every_message(stream, window):
    assert wild_in(stream, window) == []


@pytest.mark.parametrize("code", [0.0, 85.0, -127.0])
@pytest.mark.parametrize("stream", [noisy(0.05), noisy(0.0), noisy(0.03, step=0.0625)])
def test_every_error_code_is_found(stream, code):
    stream = stream.copy()
    stream[24::25] = code
    assert wild_in(stream) == list(range(24, len(stream), 25))


def test_a_burst_is_found():
    stream = noisy(0.05, count=30)
    stream[17:20] = -127.0
    assert wild_in(stream) == [17, 18, 19]


@pytest.mark.parametrize("noise", [0.0, 0.001])
def test_a_narrow_plume_is_not_taken_for_a_glitch(noise):
    for middle in range(100, 110):
        metres = 0.03 * (np.arange(200) - middle)  # 0.3 m/s and 10 Hz
        assert wild_in(noisy(noise, count=200) + 5 * np.exp(-((metres / 0.15) ** 2) / 2)) == []
