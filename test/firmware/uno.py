"""An emulated Uno, with the calls of `SimulatedBoard`, so that either can stand behind a port."""

import ctypes
import math
import shutil
import subprocess
from pathlib import Path

import pytest

from beluga_mab.common.records import Command

FIRMWARE = Path(__file__).parents[2] / "firmware"
PACKAGES = {
    "make": "make",
    "gcc": "cc",
    "gcc-avr": "avr-g++",
    "avr-libc": "/usr/lib/avr/include/avr/io.h",
    "arduino-core-avr": "/usr/share/arduino/hardware/arduino/avr/cores/arduino/Arduino.h",
    "libsimavr-dev": "/usr/include/simavr/sim_avr.h",
    "libelf-dev": "/usr/include/libelf.h",
}

# Addresses of the ATmega328P's registers.
DDRB, PORTB, DDRD, PORTD, TCCR2A, OCR2A, OCR2B = 0x24, 0x25, 0x2A, 0x2B, 0xB0, 0xB3, 0xB4
TCCR1A, ICR1, OCR1A = 0x80, 0x86, 0x88


def build(tmp_path_factory):
    """Compile the sketch and the emulator, once for all tests, and return their folder."""
    missing = [
        name for name, sign in PACKAGES.items() if not (shutil.which(sign) or Path(sign).is_file())
    ]
    if missing:
        pytest.fail(f"the firmware tests need: sudo apt-get install {' '.join(missing)}")
    folder = tmp_path_factory.getbasetemp() / "firmware"
    words = ["make", "-s", "-C", FIRMWARE, f"BUILD={folder}", "sketch", "emulator"]
    subprocess.run(words, check=True)
    return folder


class Uno:
    def __init__(self, folder):
        self._library = ctypes.CDLL(str(folder / "uno.so"))
        self._library.uno_open.restype = ctypes.c_void_p
        self._chip = ctypes.c_void_p(self._library.uno_open(bytes(folder / "beluga.elf")))
        assert self._chip.value
        self.time = 0.0
        self._input = b""

    def _call(self, name, *arguments):
        return getattr(self._library, f"uno_{name}")(self._chip, *arguments)

    def reset(self):
        self._input = b""
        self._call("reset")

    def write_eeprom(self, address, data):
        for offset, value in enumerate(data):
            self._call("write_eeprom", address + offset, value)

    def receive(self, data, _now=None):
        self._input += data

    def run(self, seconds, counts):
        """Run with the pressure sensor at `counts`, and return what the chip sends."""
        self._call("set_pressure", counts)
        sent, output = b"", ctypes.c_void_p()
        steps = math.ceil(seconds / 0.1)
        for _ in range(steps):
            fed = self._call("run", round(seconds / steps * 1e6), self._input, len(self._input))
            assert fed >= 0, "the chip crashed"
            self._input = self._input[fed:]
            length = self._call("take_output", ctypes.byref(output))
            sent += ctypes.string_at(output, length)
        self.time += seconds
        return sent

    def poll(self, now, height):
        """Catch up with `now`, but in short steps: a slow host makes a slow chip."""
        counts = round(140 + max(2.3876 - height, 0) * 473 / 2.0066)
        return self.run(min(max(now - self.time, 0), 0.005), counts)

    def pin(self, number):
        """Whether a digital pin drives high."""
        port, direction, bit = (PORTD, DDRD, number) if number < 8 else (PORTB, DDRB, number - 8)
        return bool((self._call("register", port) & self._call("register", direction)) >> bit & 1)

    def _duty(self, pin, compare, mode_bit):
        if self._call("register", TCCR2A) >> mode_bit & 1:
            return self._call("register", compare)
        return 255 * self.pin(pin)

    @property
    def servo_us(self):
        """The width of the pulse on D9, which timer 1 must be making 50 times a second."""
        control = self._call("register", TCCR1A), self._call("register", TCCR1A + 1)
        assert control == (0b10000010, 0b00011010)  # fast PWM on D9, at 2 MHz
        assert self._call("register", DDRB) & 2
        assert self._ticks(ICR1) == 40_000
        return self._ticks(OCR1A) / 2

    def _ticks(self, address):
        return 1 + self._call("register", address) + 256 * self._call("register", address + 1)

    def output(self, _now=None):
        """What the pins tell the motors and the servo."""
        thrust = self._duty(3, OCR2B, 5) * (1 if self.pin(12) else -1)
        vertical = self._duty(11, OCR2A, 7) * (-1 if self.pin(13) else 1)
        return Command(0.0, thrust, (self.servo_us - 1472) / 1856 * math.pi, vertical)
