"""How long each vehicle of a team is called."""

from itertools import groupby

import pytest

from beluga_mab.common.records import Health, Level
from beluga_mab.mission.bus import Bus
from beluga_mab.planning.clocks import AwakeClock, FlightClock
from beluga_mab.planning.readiness import Readiness
from beluga_mab.planning.roll_call import SETTLE_S, TRIES, RollCall
from beluga_mab.planning.settings import PlannerNodeSettings
from beluga_mab.vehicle.roll_call import ROLL_CALL_SECONDS

TICK_S = 0.1


@pytest.mark.parametrize(("slowness", "jump"), [(1, 0), (4, 0), (1, 3600), (1, -3600)])
def test_a_call_outlasts_the_turn_however_the_run_s_clock_goes(slowness, jump):
    bus = Bus()
    parts = [Health("cameras", Level.OK, "ok", vehicles=(0, 1), unidentified=2)]
    parts += [
        Health(f"beluga{number}/{part}", Level.OK, "ok")
        for number in (1, 2)
        for part in ("link", "height", "controller")
    ]
    settings = PlannerNodeSettings.parse({"vehicles": 2})
    roll_call = RollCall(Readiness(bus, settings, AwakeClock(bus), alone=True), FlightClock(bus, 1))
    bus.report(lambda: parts)
    called = []
    for tick in range(300):
        bus.elapsed += slowness * TICK_S
        bus.time += TICK_S + (jump if tick == 20 else 0)
        bus.run_timers()
        roll_call.update()
        called.append(roll_call.calling)

    spells = [(vehicle, len([*ticks]) * TICK_S) for vehicle, ticks in groupby(called)][:-1]
    assert [vehicle for vehicle, _ in spells] == [-1, 0, -1, 1] * TRIES
    for vehicle, seconds in spells:
        expected = SETTLE_S + (ROLL_CALL_SECONDS if vehicle >= 0 else 0)
        assert seconds == pytest.approx(expected, abs=1.5 * TICK_S)
