import io
import sys
import threading
import time

import numpy as np
import pytest
from link.rig import IN_AIR, ON_FLOOR, Bench, make_board, until

from beluga_mab.cli.main import main
from beluga_mab.common.records import State
from beluga_mab.common.tank import Tank
from beluga_mab.link import motor_directions
from beluga_mab.link.calibration import calibrate_pressure
from beluga_mab.link.connection import Connection
from beluga_mab.link.errors import LinkError, StoppedError
from beluga_mab.link.motor_directions import AGAIN, NOTHING, PULSE, find_reversed
from beluga_mab.link.settings import LinkSettings
from beluga_mab.sim.world import World
from beluga_mab.sim.world_settings import WorldSettings
from beluga_mab.vehicle.settings import Profile


@pytest.fixture
def bench(tmp_path):
    with Bench(tmp_path / "port", make_board(calibrated=False)) as bench:
        yield bench


@pytest.fixture
def brief(monkeypatch):
    monkeypatch.setattr(motor_directions, "PULSE", 0.1)


def connect(bench, **link):
    # With so long a timeout, it is the procedure that stops the motors, and not the watchdog.
    return Connection(bench.port, LinkSettings(command_timeout=1, silence_timeout=30, **link))


def pulses(bench):
    return [command for command in bench.commands if any(command[1:4])]


def is_off(bench):
    return not any(bench.commands[-1][1:4])


def first_choice(question):
    return question.choices[0]


def test_pressure_is_calibrated_on_a_blank_board(bench):
    asked = []

    def ask(question):
        asked.append(question.name)
        bench.move({"air": IN_AIR, "floor": ON_FLOOR}[question.name])
        return question.choices[0]

    with connect(bench) as connection:
        air, floor = calibrate_pressure(connection, ask)
    assert asked[:2] == ["air", "floor"]
    assert (air.height, floor.height) == pytest.approx((2.388, 0.381), abs=0.02)


def seen(command, motor, wiring):
    """How far a pulse takes a simulated vehicle in 3 s: forwards, up or clockwise."""
    settings, rng = WorldSettings(reversed=wiring), np.random.default_rng(0)
    world = World(settings, profile=Profile(), tank=Tank(), vehicles=1, rng=rng)
    world.place(0, State(0, 0, 0, 1.5, 0))
    world.apply(0, command)
    world.step(PULSE)
    world.apply(0, command._replace(thrust=0, tail=0, vertical=0))
    world.step(2.0)
    state = world.state(0)
    return {"thrust": state.x, "vertical": state.z - 1.5, "tail": -state.yaw}[motor]


@pytest.mark.parametrize("present", [(), ("thrust", "tail")])
@pytest.mark.parametrize("wiring", [(), ("thrust",), ("vertical", "tail"), ("thrust", "tail")])
def test_a_person_who_watches_the_vehicle_finds_its_wiring(bench, brief, wiring, present):
    def ask(question):
        kind, _, motor = question.name.partition(":")
        if kind == "ready":
            return question.choices[0]
        assert is_off(bench)
        distance = seen(pulses(bench)[-1], motor, wiring)
        assert 0.1 < abs(distance) < 0.8  # metres, or radians
        return question.choices[distance < 0]

    with connect(bench, reversed=present) as connection:
        assert find_reversed(connection, ask, stop=threading.Event()) == wiring


def test_a_repeat_needs_a_new_go_ahead_and_a_dead_motor_is_named(bench, brief):
    asked, ways = [], [AGAIN, "Forwards, nose first", NOTHING]

    def ask(question):
        asked.append(question.name)
        return ways.pop(0) if question.name.startswith("way") else question.choices[0]

    with connect(bench) as connection, pytest.raises(LinkError, match=r"vertical: .*supply.*D11"):
        find_reversed(connection, ask, stop=threading.Event())
    assert asked == [*["ready:thrust", "way:thrust"] * 2, "ready:vertical", "way:vertical"]


def test_no_pulse_starts_once_stopped_or_without_the_go_ahead(bench):
    stop = threading.Event()

    def stop_first(question):
        stop.set()
        return question.choices[0]

    with connect(bench) as connection:
        with pytest.raises(LinkError, match="'No' is not one of the answers"):
            find_reversed(connection, lambda _: "No", stop=stop)
        with pytest.raises(StoppedError):
            find_reversed(connection, stop_first, stop=stop)
    assert pulses(bench) == []


def test_stop_cuts_a_pulse_short(bench, monkeypatch):
    monkeypatch.setattr(motor_directions, "PULSE", 30.0)
    stop, start = threading.Event(), time.monotonic()
    button = threading.Thread(target=lambda: until(lambda: bench.output.thrust) and stop.set())
    button.start()
    with connect(bench) as connection:
        with pytest.raises(StoppedError):
            find_reversed(connection, first_choice, stop=stop)
        assert is_off(bench)
    button.join()
    assert time.monotonic() - start < 15


def test_an_interrupt_in_a_pulse_leaves_the_motors_off(bench):
    class Interrupted(threading.Event):
        def wait(self, timeout=None):
            raise KeyboardInterrupt

    with connect(bench) as connection:
        with pytest.raises(KeyboardInterrupt):
            find_reversed(connection, first_choice, stop=Interrupted())
        assert pulses(bench) and is_off(bench)


def test_a_lost_link_is_not_taken_for_a_dead_motor(bench):
    def unplug(question):
        with bench.lock:
            bench.terminal.unplug()
        return question.choices[0]

    with connect(bench) as connection, pytest.raises(LinkError, match="port"):
        find_reversed(connection, unplug, stop=threading.Event())


def test_the_command_asks_in_the_terminal_and_prints_the_line(bench, brief, monkeypatch, capsys):
    monkeypatch.setattr(sys, "stdin", io.StringIO("\n2\n\n\nup\n1\n\n 2 \n"))
    assert main(["calibrate", "motors", bench.port]) == 0
    output = capsys.readouterr()
    assert output.out.splitlines()[-1] == "link.reversed: [thrust, tail]"
    assert "  2  Backwards, tail first" in output.err
