"""The bridge as a real process, between DDS and a pseudo-terminal."""

import contextlib
import itertools
import signal
import time

import pytest
from firmware.uno import Uno, build
from link.bridged import SESSION, Bridged
from link.rig import IN_AIR, ON_FLOOR, Bench, make_board, until

from beluga_mab.common import topics
from beluga_mab.common.records import Command, Level, Phase, Status
from beluga_mab.link import messages
from beluga_mab.link.framing import pack
from beluga_mab.link.messages import AIR, FLOOR

pytestmark = pytest.mark.ros


@pytest.fixture
def start(tmp_path):
    """Starts a bridge that does not take a loaded machine for a dead board."""
    with contextlib.ExitStack() as stack:

        def start(board=None, **options):
            bench = stack.enter_context(Bench(tmp_path / "beluga1", board or make_board()))
            return stack.enter_context(Bridged(bench, silence_timeout=30, **options))

        yield start


def thrusts(bridge):
    return [command.thrust for command in bridge.bench.commands]


def level(bridge):
    return bridge.health and bridge.health.level[0]


def test_it_waits_for_a_booting_board_and_publishes_only_good_heights(start):
    bridge = start(make_board(boot=4.0))
    bridge.until(lambda: bridge.heights and level(bridge) == Level.OK)
    assert bridge.health.name == "beluga1/link"
    cut = pack(0, 125, messages.FLOAT.pack(9.0))[:-2]
    with bridge.bench.lock:
        for byte in b"debug\r\n\xff" + cut + pack(0, 7, b"\2" + messages.pack_string("leak")):
            bridge.bench.terminal.write(bytes([byte]))
    bridge.until(lambda: level(bridge) == Level.WARN and "board: leak" in bridge.log)
    bridge.until(lambda: len(bridge.heights) > 30)
    assert all(abs(height.z - 1.5) < 0.02 for height in bridge.heights)
    assert bridge.heights[30].stamp - bridge.heights[0].stamp > 0.95


def test_only_a_fresh_command_under_a_live_planner_moves_the_motors(start):
    bridge = start(launched=True)

    def send(thrust, phase=Phase.RUNNING, *, age=0.0, planner=SESSION, controller=SESSION):
        if phase:
            bridge.publish(topics.STATUS, Status(time.time() - age, phase, session=planner))
        bridge.command(thrust, session=controller)

    def moves(thrust, **how):
        bridge.until(lambda: thrusts(bridge)[-1:] == [thrust], lambda: send(thrust, **how))

    def is_held(thrust, **how):
        sent = len(thrusts(bridge))
        bridge.until(lambda: thrusts(bridge)[sent:][-20:] == [0] * 20, lambda: send(thrust, **how))

    is_held(200, phase=None)
    is_held(200, phase=Phase.WAITING)
    moves(10)
    for _ in range(5):
        bridge.command(200, session="another launch")
        bridge.command(200, age=60)
        bridge.command(200, age=-60, session="")
        bridge.publish(topics.COMMAND, Command(12.0, 200, session=SESSION))
    for phase in (None, Phase.PAUSED, Phase.COMPLETED, Phase.EMERGENCY):
        moves(20, controller="")
        is_held(20, phase=phase)
    is_held(200, planner="another launch")
    for session in ("", SESSION, "node-of-an-old-bag"):
        is_held(200, planner=session, age=60)
    moves(30)
    assert set(thrusts(bridge)) == {0, 10, 20, 30}
    bridge.until(lambda: "/beluga1/command, and any like it" in bridge.log)
    assert bridge.log.count("/beluga1/command, and any like it") == 1


def test_a_port_that_vanishes_and_returns_gets_no_old_command(start):
    bridge = start()
    bench = bridge.bench
    bridge.drive(200)
    with bench.lock:
        bench.terminal.unplug()
        bench.board.reset()
        bench.heard.clear()
    bridge.until(lambda: level(bridge) == Level.ERROR, lambda: bridge.command(200))
    bridge.until(lambda: "no such port" in bridge.health.message)
    bridge.spin(1.0)
    with bench.lock:
        bench.terminal.plug()
    bridge.until(lambda: level(bridge) == Level.OK)
    bridge.drive(50)
    assert set(thrusts(bridge)) == {0, 50}
    assert bench.board.misuse == 0


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_the_last_frame_after_a_signal_is_zero(start, number):
    bridge = start(command_timeout=1)
    bridge.drive(200)
    bridge.process.send_signal(number)
    until(
        lambda: bridge.process.poll() is not None,
        meanwhile=lambda: bridge.spin() or bridge.command(200),
    )
    until(lambda: bridge.bench.commands[-1][1:4] == (0, 0, 0))
    assert bridge.bench.heard.endswith(
        pack(0, 102, messages.pack_command(bridge.bench.commands[-1]))
    )
    assert (bridge.process.returncode, bridge.log) == (0, "")


def test_on_simulated_time_heights_follow_the_clock_and_the_watchdog_does_not(start):
    bridge = start(simulated=True)
    # Each tick brings only one height, and those before DDS has found the listener are lost.
    running = itertools.count(1000.0)
    bridge.until(lambda: bridge.heights, lambda: bridge.tick(next(running)))
    bridge.until(lambda: bridge.heights[-1].stamp < 101, lambda: bridge.tick(100.0))
    bridge.heights = [height for height in bridge.heights if height.stamp < 101]
    stamps = [100 + step / 30 for step in range(1, 11)] + [5.0, 500.0]
    for count, stamp in enumerate(stamps, 2):
        bridge.tick(stamp)
        bridge.until(lambda count=count: len(bridge.heights) >= count)
    assert [height.stamp for height in bridge.heights] == pytest.approx([100, *stamps], abs=1e-4)

    command = Command(500.0, 200, session=SESSION)
    bridge.until(lambda: 200 in thrusts(bridge), lambda: bridge.publish(topics.COMMAND, command))
    assert [c.stamp for c in bridge.bench.commands if c.thrust][-1] == 500.0
    bridge.until(lambda: thrusts(bridge)[-1] == 0)


def test_calibration_is_refused_under_thrust_and_in_the_wrong_place(start):
    bridge = start(make_board(calibrated=False), command_timeout=1)
    bench = bridge.bench
    bench.move(IN_AIR)
    bridge.drive(100)
    answer = bridge.call(AIR, lambda: bridge.command(100))
    assert not answer.success
    assert "the motors are running" in answer.message
    bridge.drive(0)
    assert bench.board.calibration == {AIR: -2, FLOOR: -1}
    for place, right, wrong in [(IN_AIR, AIR, FLOOR), (ON_FLOOR, FLOOR, AIR)]:
        bench.move(place)
        assert bridge.call(right).success
        answer = bridge.call(wrong)
        assert not answer.success
        assert "does not seem to be" in answer.message
    assert bench.board.calibration == pytest.approx({AIR: 140, FLOOR: 613}, abs=1)


def test_it_calibrates_and_drives_our_firmware_which_stops_when_it_is_killed(
    start, tmp_path_factory
):
    bridge = start(Uno(build(tmp_path_factory)))
    bench = bridge.bench
    bridge.until(lambda: bridge.heights and "calibrate the pressure sensor" in bridge.log)
    assert bridge.heights[-1].z == pytest.approx(1.5, abs=0.005)
    for service, place in [(AIR, 2.2), (FLOOR, 0.6)]:
        bench.move(place)
        bridge.until(lambda place=place: abs(bridge.heights[-1].z - place) < 0.1)
        answer = bridge.call(service)
        assert answer.success, answer.message
    bridge.until(lambda: abs(bridge.heights[-1].z - 0.381) < 0.005)

    def driven():
        return bench.output[1:4] == pytest.approx((-80, 0.3, 40), abs=0.001)

    bridge.until(driven, lambda: bridge.command(-80))
    bridge.process.kill()
    until(lambda: bench.output.thrust == bench.output.vertical == 0)
