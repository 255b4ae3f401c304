import pytest
from mission.campaign import LASTING_S, fly_with_faults


@pytest.mark.parametrize("seed", range(12))
def test_random_faults_break_no_rule(seed):
    vision, vehicles = "images" if seed % 4 == 0 else "ideal", 3 if seed % 3 == 0 else 1
    verdict = fly_with_faults(seed, vision=vision, vehicles=vehicles, steps=15)
    assert verdict.breaches == [], verdict


@pytest.mark.parametrize(("kind", "index"), [("dropout", None), ("link_cut", 0), ("snag", 0)])
def test_a_lasting_fault_of_the_only_vehicle_fails_the_search_by_name(kind, index):
    verdict = fly_with_faults(
        0, faults=[{"kind": kind, "at": 9, "duration": LASTING_S, "index": index}]
    )
    assert (verdict.outcome, verdict.breaches) == ("failed", [])


def test_the_campaign_notices_a_search_that_gives_up_too_soon():
    cut = {"kind": "link_cut", "at": 9, "duration": 5, "index": 0}
    verdict = fly_with_faults(0, faults=[cut], extra=["patience:=1"])
    assert verdict.breaches == ["failed, but should have completed"]


def test_cameras_that_fall_silent_stop_the_turn_of_a_roll_call():
    dropouts = [{"kind": "dropout", "at": at, "duration": 0.9, "index": None} for at in (2.3, 4.9)]
    verdict = fly_with_faults(0, vision="images", vehicles=2, steps=2, faults=dropouts)
    assert (verdict.outcome, verdict.breaches) == ("completed", [])


def test_a_false_hull_does_not_hide_that_the_vehicle_is_stuck():
    kinds = {"blob": 9.41, "snag": 9.52}
    faults = [{"kind": k, "at": at, "duration": LASTING_S, "index": 0} for k, at in kinds.items()]
    verdict = fly_with_faults(1170, steps=20, faults=faults)
    assert (verdict.outcome, verdict.breaches) == ("failed", [])
