import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize_scalar

from beluga_mab.common.errors import InputError
from beluga_mab.common.share import SHARE
from beluga_mab.perception.camera_files import read_camera

POINTS = st.floats(-1.5, 2.8), st.floats(0, 2.8)


@given(*POINTS, st.floats(0, 2.3))
def test_refraction_follows_the_path_of_least_time(cameras, x, y, z):
    camera, point = cameras[0], np.array([x, y, z])

    def entry(share):
        return np.append(camera.position[:2] + share * (point - camera.position)[:2], 2.38)

    def time(share):
        at = entry(share)
        return np.linalg.norm(at - camera.position) + 1.333 * np.linalg.norm(point - at)

    best = minimize_scalar(time, bounds=(0, 1), method="bounded", options={"xatol": 1e-10}).x
    a, b, c = camera.rotation.T @ (entry(best) - camera.position)
    assert camera.project(x, y, z) == pytest.approx(camera.lens.project(a / c, b / c), abs=1e-3)


@given(*POINTS, st.floats(0, 2.6))
def test_unproject_undoes_project_in_water_and_air(cameras, x, y, z):
    u, v = cameras[0].project(np.array([x]), np.array([y]), z)
    assert cameras[0].unproject(u, v, z)[0] == pytest.approx([x, y], abs=1e-6)


@given(*POINTS, st.floats(0.5, 2.3))
def test_a_point_slid_along_its_ray_keeps_its_pixel(cameras, x, y, z):
    u, v, _, dx_dz, dy_dz = cameras[0].look(x, y, z)
    lower = cameras[0].project(x - 0.5 * dx_dz, y - 0.5 * dy_dz, z - 0.5)
    assert lower == pytest.approx((u, v), abs=0.01)


def test_a_camera_under_water_is_refused(cameras):
    with pytest.raises(InputError, match="above a camera"):
        cameras[0].at_level(6.0)


def sees_whole_hull(camera, x, y, z):
    ring = complex(x, y) + 0.3 * np.exp(1j * np.linspace(0, 6.28, 12))
    u, v = camera.project(ring.real, ring.imag, z)
    return u.min() > 0 and v.min() > 0 and u.max() < 639 and v.max() < 479


@pytest.mark.parametrize("z", [0.4, 2.0, 2.3])
def test_the_tilted_cameras_see_a_whole_hull_everywhere(cameras, z):
    grid = np.arange(-2.7, 2.71, 0.15)
    places = [(x, y) for x in grid for y in grid if np.hypot(x, y) <= 2.7]
    assert all(any(sees_whole_hull(camera, x, y, z) for camera in cameras) for x, y in places)


def test_looking_straight_down_they_would_miss_an_arm():
    straight = [read_camera(path) for path in (SHARE / "config/cameras/2013").iterdir()]
    assert any(sees_whole_hull(camera, -0.8, 0.8, 2.0) for camera in straight)
    assert not any(sees_whole_hull(camera, -0.8, 0.0, 2.0) for camera in straight)
