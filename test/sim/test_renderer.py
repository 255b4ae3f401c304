import numpy as np
import pytest

from beluga_mab.common.errors import InputError
from beluga_mab.common.records import State
from beluga_mab.common.tank import Tank
from beluga_mab.perception.camera_files import load_cameras
from beluga_mab.perception.images import encode_image
from beluga_mab.perception.settings import TrackerSettings
from beluga_mab.sim.renderer import Renderer
from beluga_mab.sim.ripple import Ripple
from beluga_mab.sim.vision_settings import VisionSettings

CAMERA = load_cameras(TrackerSettings())[0]
CLEAN = {"ripple": 0, "noise": 0, "glare": 0, "tether": 0}


def renderer(seed=0, **vision):
    rng = np.random.default_rng(seed)
    return Renderer(VisionSettings(**vision), cameras=[CAMERA], tank=Tank(), rng=rng)


@pytest.fixture
def black(tmp_path):
    (path := tmp_path / "black.png").write_bytes(
        encode_image(np.full((240, 320, 3), (0, 9, 0), "u1"))
    )
    return [path]


@pytest.mark.parametrize("state", [State(0, 1, 2, 2.3, 0.4), State(0, -1.4, 0.5, 0.4, -2.0)])
def test_rays_cast_from_the_pixels_meet_the_airfoil(black, state):
    frame = renderer(backgrounds=black, dimming=0, **CLEAN).render(0, 0.0, [state])
    v, u = np.nonzero(frame[..., 0])

    def cast(du, dv):
        return CAMERA.unproject(u + du, v + dv, state.z) @ (1, 1j)

    place = cast(0.0, 0.0)
    area = frame[v, u, 0] / 235 * np.abs(((cast(1, 0) - place).conj() * (cast(0, 1) - place)).imag)
    body = (place - complex(state.x, state.y)) * np.exp(-1j * state.yaw)
    assert area.sum() == pytest.approx(0.681 * 0.6 * 0.16, rel=0.04)
    assert abs(np.average(body, weights=area)) < 0.002
    assert (body.real.min(), body.real.max()) == pytest.approx((-0.35, 0.25), abs=0.02)


def test_a_hull_dims_with_depth_and_the_higher_one_is_on_top(black):
    one, (x, y, _) = renderer(backgrounds=black, **CLEAN), CAMERA.position
    u, v = map(round, CAMERA.project(x, y, 1.0))
    high, low = State(0, x, y, 2.3, 0.0), State(0, x, y, 0.5, 1.5)
    reds = [one.render(0, 0.0, states)[v, u, 0] for states in ([high], [low], [high, low])]
    assert reds[0] == reds[2] > reds[1] + 50


def test_nothing_drawn_stays_in_later_frames():
    used, unused = renderer(), renderer()
    for x in np.linspace(-3, 3, 30):
        used.render(
            0, 0.0, [State(0, x, -x, 2.0, x), State(0, x, 1, 1, 0)], decoys=[(x, 1, 2, 0.2)]
        )
    assert all((used.render(0, 0.0, []) == unused.render(0, 0.0, [])).all() for _ in range(3))


def test_frames_repeat_for_a_seed_and_noise_has_its_size():
    states = [State(0, 1, 1, 1, 1)]
    assert (renderer().render(0, 0.5, states) == renderer().render(0, 0.5, states)).all()
    one = renderer(noise=5)
    change = one.render(0, 0.0, []).astype(float) - one.render(0, 0.0, [])
    assert change[200:400, 100:300].std() == pytest.approx(5 * 2**0.5, rel=0.05)


def test_ripple_has_its_rms_slope():
    rng = np.random.default_rng(0)
    turns = Ripple(0.02, rng).turn(rng.uniform(-20, 20, (5000, 2)) @ (1, 1j), 1.0)
    assert np.sqrt(np.mean(np.abs(turns) ** 2)) == pytest.approx(0.02 * (1 - 1 / 1.333), rel=0.05)


def test_photographs_must_match_the_cameras(black, tmp_path):
    with pytest.raises(InputError, match="2 photographs for 1 cameras"):
        renderer(backgrounds=black * 2)
    (wide := tmp_path / "wide.png").write_bytes(
        encode_image(np.full((90, 160, 3), (0, 9, 0), "u1"))
    )
    with pytest.raises(InputError, match=r"wide.png.*160x90.*640x480"):
        renderer(backgrounds=[wide])
