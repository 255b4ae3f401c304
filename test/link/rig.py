"""Boards for the link's tests: one wired to a session in memory, and one behind a real port."""

import threading
import time

import numpy as np

from beluga_mab.link import messages
from beluga_mab.link.framing import FrameParser
from beluga_mab.link.session import Session
from beluga_mab.sim.board import SimulatedBoard
from beluga_mab.sim.pseudo_terminal import PseudoTerminal

IN_AIR, ON_FLOOR = 2.6, 0.381


def make_board(**options):
    return SimulatedBoard(rng=np.random.default_rng(0), **options)


def until(condition, seconds=30.0, *, meanwhile=lambda: time.sleep(0.005)):
    """Wait for `condition()` to be true, and return its value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        meanwhile()
    return value


def commands_in(data, revision=0):
    frames = FrameParser(revision).feed(bytes(data))
    return [messages.unpack_command(payload) for topic, payload in frames if topic == 102]


class Pair:
    """A session and a board, on a clock of their own. `tamper` edits what the board sends."""

    STEP = 0.005

    def __init__(self, board, settings=None, tamper=lambda data: data):
        self.board, self.session, self.tamper = board, Session(settings), tamper
        self.now, self.height = 0.0, 1.5
        self.writes = []

    def run(self, seconds, command=None):
        for _ in range(round(seconds / self.STEP)):
            self.now += self.STEP
            self.session.receive(self.tamper(self.board.poll(self.now, self.height)), self.now)
            if command:
                self.session.command(command, self.now)
                command = None
            if data := self.session.poll(self.now):
                self.writes.append((self.now, data))
                self.board.receive(data, self.now)
        return self

    @property
    def output(self):
        return self.board.output(self.now)


class Bench:
    """A board that a thread serves on a pseudo-terminal, in real time. Hold `lock` to meddle."""

    def __init__(self, path, board):
        self.board, self.terminal, self.port = board, PseudoTerminal(path), str(path)
        self.height = 1.5
        self.heard = bytearray()
        self.lock = threading.Lock()
        self._start = time.monotonic()
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._serve)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._done.set()
        self._thread.join()
        self.terminal.unplug()

    def _serve(self):
        while not self._done.wait(0.002):
            self._step()

    def _step(self):
        with self.lock:
            now = time.monotonic() - self._start
            data = self.terminal.read()
            self.heard += data
            self.board.receive(data, now)
            self.terminal.write(self.board.poll(now, self.height))

    def move(self, height):
        """Put the vehicle at a height, and let the board notice."""
        self.height = height
        for _ in range(20):
            time.sleep(0.005)
            self._step()

    @property
    def output(self):
        with self.lock:
            return self.board.output(time.monotonic() - self._start)

    @property
    def commands(self):
        """Every command that has been written to the port."""
        self._step()
        return commands_in(self.heard, getattr(self.board, "revision", 1))


class Operator:
    """Standard input: at each prompt, moves the vehicle to the next height and presses Enter."""

    def __init__(self, bench, heights):
        self._bench, self._heights = bench, list(heights)

    def readline(self):
        if not self._heights:
            return ""
        self._bench.move(self._heights.pop(0))
        return "\n"
