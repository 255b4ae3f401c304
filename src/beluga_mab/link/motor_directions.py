"""Finds the motors that are wired backwards, by pulsing each and asking which way it went."""

import threading
import time
from typing import NamedTuple

from beluga_mab.common.records import Command
from beluga_mab.link.connection import ANSWER_TIMEOUT, TICK, Connection
from beluga_mab.link.errors import LinkError, StoppedError
from beluga_mab.link.questions import Ask, Question, choose
from beluga_mab.link.wiring import reverse

PULSE = 1.0
"""Seconds for which a motor runs."""

GO, AGAIN, NOTHING = "Pulse it", "Pulse again", "Nothing moved"


class _Trial(NamedTuple):
    """A pulse, the two ways that it can go, and the parts to check if it goes neither."""

    command: Command
    announcement: str
    question: str
    sound: str
    reversed: str
    suspects: str


# The tail is judged by the turn that it gives, so its trial needs the thrust's result.
_TRIALS = {
    "thrust": _Trial(
        Command(0.0, thrust=100),
        "The tail propeller will run for a second.",
        "Which way did the vehicle move along its length?",
        "Forwards, nose first",
        "Backwards, tail first",
        "the motors' supply, the tail propeller, and its motor's wires from D3 and D12",
    ),
    "vertical": _Trial(
        Command(0.0, vertical=150),
        "The top propeller will run for a second, so the vehicle needs room to rise and to sink.",
        "Did the vehicle rise or sink? It may also have spun, which does not matter.",
        "Up, towards the surface",
        "Down, towards the floor",
        "the motors' supply, the top propeller, and its motor's wires from D11 and D13",
    ),
    "tail": _Trial(
        Command(0.0, thrust=80, tail=0.8),
        "The tail will swing to one side, and its propeller will run for a second.",
        f"Seen from above, which way did the vehicle turn? If it went straight, say “{NOTHING}”.",
        "Clockwise, nose to its right",
        "Anticlockwise, nose to its left",
        "the servo's supply, its linkage, and its wire from D9",
    ),
}
_READY = "Have the vehicle at rest in the water and a metre clear of the wall, with hands clear."


def find_reversed(connection: Connection, ask: Ask, *, stop: threading.Event) -> tuple[str, ...]:
    """The value for `link.reversed`, whatever the connection's own is.

    Each pulse, a repeated one too, follows the question `ready:MOTOR` and is followed by
    `way:MOTOR`, whose first choice is the sound wiring and second the reversed. Setting `stop`
    ends a pulse at once and raises `StoppedError`. The motors run only during a pulse.
    """
    connection.stop()
    connection.wait(ANSWER_TIMEOUT)

    def answer(name: str, text: str, *choices: str) -> str:
        _check(stop)
        choice = choose(ask, Question(name, text, choices))
        _check(stop)
        return choice

    found: list[str] = []
    for motor, trial in _TRIALS.items():
        # Reversing first what the link will reverse again leaves the board with the plain signs.
        command = reverse(reverse(trial.command, found), connection.session.settings.reversed)
        way = AGAIN
        while way == AGAIN:
            answer(f"ready:{motor}", f"{trial.announcement} {_READY}", GO)
            _pulse(connection, command, stop)
            choices = trial.sound, trial.reversed, AGAIN, NOTHING
            way = answer(f"way:{motor}", trial.question, *choices)
        if way == NOTHING:
            raise LinkError(f"{motor}: nothing moved; check {trial.suspects}")
        if way == trial.reversed:
            found.append(motor)
    return tuple(found)


def _check(stop: threading.Event) -> None:
    if stop.is_set():
        raise StoppedError("the check of the motors was stopped, and they are off")


def _pulse(connection: Connection, command: Command, stop: threading.Event) -> None:
    end = time.monotonic() + PULSE
    try:
        while time.monotonic() < end:
            connection.wait(0)  # a pulse that the link has dropped must not pass for a dead motor
            _check(stop)
            connection.send(command)
            stop.wait(TICK)
            _check(stop)
    finally:
        connection.stop()
