import pytest
from mission.campaign import fly_with_faults


@pytest.mark.parametrize("seed", range(12))
def test_random_faults_break_no_rule(seed):
    vision, vehicles = "images" if seed % 4 == 0 else "ideal", 3 if seed % 3 == 0 else 1
    verdict = fly_with_faults(seed, vision=vision, vehicles=vehicles, steps=15)
    assert verdict.breaches == [], verdict
