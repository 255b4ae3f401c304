import pytest
from link.rig import Bench, make_board, until

from beluga_mab.common.records import Command, Level
from beluga_mab.link.connection import Connection
from beluga_mab.link.errors import LinkError
from beluga_mab.link.settings import LinkSettings

PATIENT = LinkSettings(command_timeout=1, silence_timeout=30)


@pytest.fixture
def bench(tmp_path):
    with Bench(tmp_path / "port", make_board()) as bench:
        yield bench


def test_the_port_is_exclusive_until_closed(bench):
    with Connection(bench.port, PATIENT) as first:
        first.wait(30)
        with Connection(bench.port, PATIENT) as second:
            with pytest.raises(LinkError, match="in use by another program"):
                second.wait(30)
            first.close()
            until(lambda: second.height)


def test_a_port_that_appears_late_is_opened(bench):
    with bench.lock:
        bench.terminal.unplug()
    with Connection(bench.port, PATIENT) as connection:
        assert connection.health().level == Level.ERROR
        assert "no such port" in connection.health().message
        with bench.lock:
            bench.terminal.plug()
        assert until(lambda: connection.height) == pytest.approx(1.5, abs=0.01)


def test_the_last_frame_after_an_exception_is_zero(bench):
    with pytest.raises(KeyError), Connection(bench.port, PATIENT) as connection:
        connection.wait(30)
        connection.send(Command(1.0, thrust=200))
        raise KeyError
    until(lambda: [command.thrust for command in bench.commands[-3:]] == [200, 0, 0])


def test_a_failure_in_its_own_thread_stops_the_motors_and_is_raised(bench):
    def on_height(height):
        if height > 2:
            raise KeyError

    with Connection(bench.port, PATIENT, on_height=on_height) as connection:
        connection.wait(30)
        connection.send(Command(1.0, thrust=200))
        bench.height = 2.2
        with pytest.raises(KeyError):
            until(lambda: not connection.health())
        until(lambda: [command.thrust for command in bench.commands[-3:]] == [200, 0, 0])


def test_a_port_that_takes_no_more_is_dropped_without_blocking(bench):
    with Connection(bench.port, PATIENT) as connection:
        connection.wait(30)
        with bench.lock:
            until(
                lambda: not connection.session.ready,
                meanwhile=lambda: connection.send(Command(1.0, thrust=200)),
            )
        until(lambda: connection.session.connections == 2)
        until(lambda: bench.commands[-1].thrust == 0)
