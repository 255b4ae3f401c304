import math

import numpy as np
import pytest
from scipy.integrate import solve_ivp
from vehicle.rig import NIMBLE

from beluga_mab.common.errors import InputError
from beluga_mab.vehicle.dynamics import advance, follow
from beluga_mab.vehicle.settings import Profile, dump_profile, load_profile


def lab_equations(_, state, thrust, tail, vertical):
    _, _, z, yaw, u, w, rate = state
    force, gain = 0.0459 * thrust, 0.0136 if vertical > 0 else 0.0102
    return [
        u * math.cos(yaw),
        u * math.sin(yaw),
        w,
        rate,
        (force * math.cos(tail) - 66 * u * abs(u)) / 30,
        (gain * vertical - 60 * w * abs(w) + 0.6 * (1.5 - z)) / 15,
        (-0.35 * force * math.sin(tail) - 3.3 * rate * abs(rate) - 0.004 * vertical) / 1.4,
    ]


@pytest.mark.parametrize("inputs", [(255, 0, 0), (200, 0.7, 150), (-120, -1.2, -255), (0, 0, 0)])
def test_the_default_profile_is_the_labs_model(inputs):
    exact = solve_ivp(lab_equations, (0, 4), [0, 0, 1, 0.3, 0.1, 0, 0.2], args=inputs, rtol=1e-9)
    motion = (0, 0, 1, 0.3, 0.1, 0, 0, 0.2)
    for _ in range(120):
        motion = advance(Profile(), motion, *inputs, 1 / 30)
    assert motion[5] == 0
    assert [*motion[:5], *motion[6:]] == pytest.approx(exact.y[:, -1], abs=0.015)


def test_arrays_move_as_their_elements_do():
    rng = np.random.default_rng(0)
    motion, inputs = rng.normal(size=(8, 5)), rng.normal(size=(3, 5)) * [[100], [1], [100]]
    together = np.array(advance(NIMBLE, motion, *inputs, 0.05, maths=np))
    for k in range(5):
        assert together[:, k] == pytest.approx(advance(NIMBLE, motion[:, k], *inputs[:, k], 0.05))


def test_an_outside_force_acts_in_the_tanks_frame():
    motion = (0, 0, 1.5, 2.0, 0, 0, 0, 0)
    x, y, z, *_ = advance(Profile(sway_mass=30, sway_damping=0), motion, 0, 0, 0, 1, pull=(0, 3, 3))
    assert (x, y, z) == pytest.approx((0, 0.05, 1.6))


def test_a_lag_converges_on_the_exponential_and_none_is_immediate():
    value = 0.0
    for _ in range(1000):
        value = follow(value, 1.0, 0.5, 0.0005)
    assert value == pytest.approx(1 - math.exp(-1), abs=1e-3)
    assert follow(3.0, 1.0, 0.0, 0.0) == 1.0


def test_a_profile_survives_its_file(tmp_path):
    profile = NIMBLE.model_copy(update={"spin_up": 1e-5})
    (path := tmp_path / "profile.yaml").write_text(dump_profile(profile))
    assert load_profile(path) == profile


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("format: 2", "format 2"),
        ("surge_mas: 3", "surge_mass"),
        ("yaw_drag: -1", "yaw_drag"),
        ("", "no parameters"),
    ],
)
def test_a_bad_profile_is_refused_by_name(tmp_path, text, message):
    (path := tmp_path / "profile.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        load_profile(path)
