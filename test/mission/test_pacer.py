import math

import pytest

from beluga_mab.common.records import RATE
from beluga_mab.sim.pacer import Pacer


def steps_taken(pacer, answer, seconds=3.0):
    """Run on a clock of milliseconds, with `answer(stamp)` called after each."""
    pacer.hurry, steps = True, 0
    for tick in range(round(1000 * seconds)):
        if pacer.wait(tick / 1000) == 0:
            steps += 1
            pacer.stepped(steps / RATE, tick / 1000)
        answer(steps / RATE)
    return steps


@pytest.mark.parametrize("pace", [0.5, 1, 4])
def test_a_factor_is_kept(pace):
    pacer = Pacer(pace, followers=1)
    steps = steps_taken(pacer, lambda stamp: pacer.answered(0, stamp), seconds=10)
    assert steps == pytest.approx(10 * RATE * pace, rel=0.05)


def test_a_mute_follower_is_left_behind_and_a_late_one_is_given_time():
    mute, late = Pacer(math.inf, followers=2), Pacer(math.inf, followers=2)
    assert steps_taken(mute, lambda stamp: mute.answered(0, stamp)) > 2000

    def answer(stamp):
        late.answered(0, stamp)
        late.answered(1, stamp - 1)

    assert steps_taken(late, answer) < 4 * RATE


def test_no_step_is_taken_while_a_follower_is_two_behind():
    pacer = Pacer(math.inf, followers=1)
    steps = steps_taken(pacer, lambda stamp: pacer.answered(0, min(stamp, 1.0)), seconds=0.4)
    assert steps == RATE + 2
