import numpy as np
import pytest

from beluga_mab.common.tank import Tank
from beluga_mab.field.scene import build_arms
from beluga_mab.field.settings import FieldSettings
from beluga_mab.perception.coverage import Coverage

ARMS = build_arms(FieldSettings(), Tank())


@pytest.mark.parametrize(("z", "live"), [(2.0, 0b1111), (0.6, 0b0101), (2.3, 0b1110)])
def test_gaps_are_the_distances_to_where_the_live_cameras_pixels_fall(untilted, z, live):
    coverage = Coverage(untilted, Tank())
    coverage.live = live
    u, v = np.meshgrid(np.linspace(0, 639, 200), np.linspace(0, 479, 150))
    seen = [camera.unproject(u, v, z) for n, camera in enumerate(untilted) if live >> n & 1]
    seen = np.ravel(np.array(seen) @ (1, 1j))
    for x, y in np.random.default_rng(0).uniform(-2.2, 2.2, (60, 2)):
        nearest = np.nanmin(np.abs(seen - complex(x, y)))
        assert max(coverage.gap(x, y, z), 0) == pytest.approx(nearest, abs=0.05)


def test_every_arm_can_be_tracked_though_one_row_is_in_no_frame(untilted):
    coverage = Coverage(untilted, Tank())
    assert coverage.trackable(ARMS).all()
    assert coverage.gap(-2.4, 0.05, 2.0) > 0


def test_a_lost_camera_takes_the_arms_that_only_it_saw(untilted):
    coverage = Coverage(untilted, Tank())
    coverage.live = 0b1110
    lost = ARMS[~coverage.trackable(ARMS), :2].round(1).tolist()
    assert lost == [[2.4, 0.8]]
