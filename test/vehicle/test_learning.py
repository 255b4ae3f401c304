"""Learning the model, the cameras' delay and the wiring in flight."""

import pytest
from vehicle.lessons import PROFILES, Lesson


@pytest.mark.parametrize("vehicle", PROFILES)
def test_the_model_is_learnt_in_the_first_metres(vehicle):
    lesson = Lesson(3, vehicle).run(15)
    assert lesson.learnt_after < 3.0
    assert lesson.learner.reversed == ()
