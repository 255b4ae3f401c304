import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from vehicle.rig import Rig, make_pilot

from beluga_mab.common.records import State, Waypoint
from beluga_mab.vehicle.control_model import ControlModel
from beluga_mab.vehicle.laws.interface import ControlContext, Setpoint
from beluga_mab.vehicle.laws.thesis import ThesisLaw
from beluga_mab.vehicle.settings import ControlSettings, Profile

MODEL = ControlModel(ControlSettings(), Profile(), learnt=True)


def step(law, state, x, y, z, dt):
    return law.step(state, Setpoint(x, y, z, None, 0.0), ControlContext(dt, MODEL, obeyed=True))


def as_described(r, alpha, dt):
    """The horizontal law's first step, case by case as the thesis describes it."""
    behind, parallel, tangential = abs(alpha) > math.pi / 2, 100 * r * math.cos(alpha), 100 * alpha
    if r >= 0.75:
        parallel = 0 if behind else parallel
        thrust = math.hypot(parallel, tangential)
        tail = math.copysign(math.pi / 2, alpha) if behind else math.atan(tangential / parallel)
    else:
        parallel += 10 * r * math.cos(alpha) * dt
        if behind:
            tangential = 100 * math.copysign(math.pi - abs(alpha), alpha)
        thrust = math.copysign(math.hypot(parallel, tangential), parallel)
        tail = math.atan(tangential / parallel) * (-1 if behind else 1)
    return np.clip(thrust, -255, 255) * min(1, r / 0.15), tail / (math.pi / 2)


@given(st.floats(0.01, 5) | st.floats(0.01, 0.74), st.floats(-3.1, 3.1))
def test_the_law_is_the_thesiss(r, alpha):
    command = step(ThesisLaw(), State(0, 0, 0, 2, alpha), r, 0, 2, 0.1)
    assert command[1:3] == pytest.approx(as_described(r, alpha, 0.1), abs=1e-9)


def test_the_linear_height_step_settles_within_10_cm_at_1_75_s():
    law, z, climb, dt, heights = ThesisLaw(), 0.0, 0.0, 2e-4, []
    for _ in range(30_000):
        climb += dt * (0.1 * law.lift(1 - z, MODEL.gains, dt) - 16.89 * climb) / 7.5
        z += dt * climb
        heights.append(z)
    assert max(heights) == pytest.approx(1.276, abs=0.002)
    assert dt * np.flatnonzero(np.abs(np.array(heights) - 1) > 0.1)[-1] == pytest.approx(
        1.749, 2e-3
    )


def test_headings_either_side_of_180_degrees_are_2_degrees_apart():
    bearing, state = math.radians(-179), State(0, 0, 0, 2, math.radians(179))
    command = step(ThesisLaw(), state, math.cos(bearing), math.sin(bearing), 2, 0.1)
    assert command.thrust * math.sin(command.tail * math.pi / 2) == pytest.approx(
        100 * math.radians(-2)
    )


def test_arrival_ignores_height():
    rig = Rig(controller="thesis")
    assert rig.visit(0.05, 0, 1.0) < 0.1


def test_in_open_water_the_motors_get_the_laws_own_command():
    pilot, law = make_pilot(controller="thesis"), ThesisLaw()
    pilot.set_waypoint(Waypoint(0, 1, 0, 1.6, 0.8, 1.9))
    for tick, yaw in enumerate(np.linspace(-3, 3, 13)):
        state = State(tick / 30, -0.8, 0, 2, yaw, surge=0.3)
        assert pilot.step(state) == pytest.approx(step(law, state, 1.6, 0.8, 1.9, 1 / 30))
