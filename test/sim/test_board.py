import math
import os
import struct

import numpy as np
import pytest
from link.rig import IN_AIR, ON_FLOOR, Pair, make_board, until

from beluga_mab.common.records import Command
from beluga_mab.link import messages
from beluga_mab.link.framing import FrameParser, pack
from beluga_mab.sim.pseudo_terminal import PseudoTerminal


def started(**options):
    board = make_board(**options)
    board.receive(pack(0, 0), 0.0)
    return board


def heights_in(data):
    return [
        struct.unpack("<f", body)[0] for topic, body in FrameParser(0).feed(data) if topic == 125
    ]


def test_it_announces_itself_byte_for_byte_as_the_labs_firmware(data):
    recording = (data / "serial" / "lab_firmware_rev0.bin").read_bytes()
    assert started().poll(0.0, 1.0)[:563] == recording[:563]


def test_it_ignores_a_request_in_the_other_revision():
    board = make_board()
    board.receive(pack(1, 0), 0.0)
    assert board.poll(0.1, 1.0) == b""


@pytest.mark.parametrize("rate", [30, 490])
def test_heights_come_at_their_rate_in_whole_counts(rate):
    board = started(height_rate=rate)
    steps = [heights_in(board.poll(step / 30, 1.2)) for step in range(301)]
    heights = np.concatenate(steps)
    assert len(heights) == 10 * rate + 1
    assert min(map(len, steps)) >= 1
    assert heights.mean() == pytest.approx(1.2, abs=0.002)
    assert np.diff(np.unique(heights)) == pytest.approx(2.0066 / 473, rel=1e-3)


def test_it_falls_silent_after_11_s_without_the_time():
    board = started()
    sent = b"".join(board.poll(step / 10, 1.0) for step in range(110))
    assert [topic for topic, _ in FrameParser(0).feed(sent)].count(messages.TIME) == 5
    assert board.poll(11.1, 1.0) == b""


def test_outputs_are_limited_and_the_motors_stop_after_1_s():
    board = started()
    board.receive(pack(0, 102, struct.pack("<4Ihhf", 0, 7, 250_000_000, 0, -900, 300, -2)), 5.0)
    assert board.output(5.99) == Command(7.25, 255, -math.pi / 2, -255)
    assert board.output(6.01) == Command(7.25, 0, -math.pi / 2, 0)


def test_frames_that_would_corrupt_the_real_board_are_counted():
    board = started()
    board.receive(pack(0, 11) + pack(0, 103) + pack(0, 102, bytes(281)) + pack(0, 102), 0.0)
    assert board.misuse == 4


def test_calibration_goes_wrong_as_the_real_one_does():
    pair = Pair(make_board(calibrated=False))

    def median_at(height, service=None):
        pair.height = height
        pair.run(0.1)
        if service:
            pair.session.call(service)
        return np.median([pair.run(0.01).session.take_height() for _ in range(9)])

    assert median_at(IN_AIR) == pytest.approx(-282.55, abs=0.01)
    median_at(IN_AIR, messages.AIR)
    assert median_at(ON_FLOOR) == pytest.approx(9.1, abs=0.1)
    median_at(IN_AIR, messages.FLOOR)
    assert not np.isfinite(median_at(1.0))


def test_a_terminal_carries_raw_bytes_vanishes_and_returns(tmp_path):
    path = tmp_path / "port"
    path.symlink_to("left by a killed process")
    with PseudoTerminal(path) as terminal:
        for _ in range(2):
            host = os.open(path, os.O_RDWR | os.O_NOCTTY)
            os.write(host, b"\n\3\xff")
            assert until(terminal.read) == b"\n\3\xff"
            terminal.write(b"\r")
            assert os.read(host, 10) == b"\r"
            for _ in range(100):
                terminal.write(bytes(4096))  # Nobody reads this, and it must not block.
            terminal.unplug()
            os.close(host)
            assert not path.is_symlink()
            assert terminal.read() == b""
            terminal.plug()


def test_a_terminal_never_replaces_a_file(tmp_path):
    (tmp_path / "port").write_text("keep")
    with pytest.raises(FileExistsError):
        PseudoTerminal(tmp_path / "port")
    assert (tmp_path / "port").read_text() == "keep"
