"""The vehicle's board as the lab's firmware behaves. It does no I/O and reads no clock."""

import math

import numpy as np

from beluga_mab.common.records import MOTOR_LIMIT, Command
from beluga_mab.link import messages
from beluga_mab.link.errors import LinkError
from beluga_mab.link.framing import FrameParser, pack
from beluga_mab.link.messages import AIR, CALIBRATED_HEIGHT, FLOAT, FLOOR, TYPES, Endpoint

WATCHDOG = 1.0
"""Seconds from the last command until the motors stop."""

SYNC_PERIOD, SYNC_TIMEOUT = 2.5, 11.0
"""Seconds between the board's time requests, and without an answer until it falls silent."""

FULL_RATE = 490.0
"""Heights a second that fill the link."""

BUFFER = 280
TYPICAL_COUNTS = {AIR: 140, FLOOR: 613}
BLANK_COUNTS = {AIR: -2, FLOOR: -1}
NOISE_COUNTS = 0.3

_IDS = dict(zip(TYPES, (125, 126, 127, 100, 101, 102), strict=True))
_HEIGHT_ID, _COMMAND_ID = _IDS[messages.HEIGHT], _IDS[messages.COMMAND]
_SERVICES = {_IDS[messages.SERVICE_CALL, name]: name for name in (AIR, FLOOR)}
_SURFACE = CALIBRATED_HEIGHT[AIR]
_SPAN = _SURFACE - CALIBRATED_HEIGHT[FLOOR]
_COUNTS_PER_METRE = (TYPICAL_COUNTS[FLOOR] - TYPICAL_COUNTS[AIR]) / _SPAN


class SimulatedBoard:
    """Speaks rosserial, reads a quantised pressure sensor and drives the motors.

    After a reset it hears nothing for `boot` seconds. `misuse` counts frames that would corrupt the
    real board's memory, since it checks neither ids nor lengths.
    """

    def __init__(
        self,
        *,
        rng: np.random.Generator,
        revision: int = 0,
        height_rate: float = FULL_RATE,
        calibrated: bool = True,
        boot: float = 0.0,
    ) -> None:
        self.revision = revision
        self.calibration = dict(TYPICAL_COUNTS if calibrated else BLANK_COUNTS)
        self.misuse = 0
        self._rng, self._rate, self._boot = rng, height_rate, boot
        self._noise: list[float] = []
        self._frames: dict[int, bytes] = {}
        self._counts = TYPICAL_COUNTS[AIR]
        self.reset()

    def reset(self) -> None:
        """Cycle the power: all but the calibration is forgotten."""
        self._parser = FrameParser(self.revision)
        self._awake_at: float | None = None
        self._configured = False
        self._command = Command(0.0)
        self._outbox = b""
        self._commanded_at = self._asked_at = self._synced_at = self._sampled_at = -math.inf

    def receive(self, data: bytes, now: float) -> None:
        """Take bytes from the host."""
        if self._awake_at is None:
            self._awake_at = now + self._boot
        if self._boot and now < self._awake_at:
            return
        for topic, payload in self._parser.feed(data):
            if len(payload) > BUFFER:
                self.misuse += 1
            elif topic == _COMMAND_ID:
                self._obey(payload, now)
            elif topic == messages.PUBLISHER:
                self._announce(now)
            elif topic == messages.TIME:
                self._synced_at = now
            elif service := _SERVICES.get(topic):
                self.calibration[service] = self._counts
                self._frames.clear()
                self._outbox += pack(self.revision, _IDS[messages.SERVICE_REPLY, service])
            elif topic != messages.PARAMETER:
                self.misuse += 1

    def poll(self, now: float, height: float) -> bytes:
        """What the board has sent since the last call, with the vehicle at `height` metres."""
        if now - self._synced_at > SYNC_TIMEOUT:
            self._configured = False
        if not self._configured:
            return b""
        # The board counts its own time, so a jump of the caller's clock brings no flood or gap.
        if not 0 <= now - self._asked_at <= SYNC_PERIOD:
            self._ask_time(now)
        if not -1 / self._rate <= now - self._sampled_at <= 1:
            self._sampled_at = now - 1 / self._rate
        count = round((now - self._sampled_at) * self._rate)
        self._sampled_at += count / self._rate
        data, self._outbox = self._outbox, b""
        exact = TYPICAL_COUNTS[AIR] + max(_SURFACE - height, 0.0) * _COUNTS_PER_METRE
        for _ in range(count):
            if not self._noise:
                self._noise = self._rng.normal(0.0, NOISE_COUNTS, 1024).tolist()
            self._counts = min(round(exact + self._noise.pop()), 1023)
            data += self._frames.get(self._counts) or self._height_frame()
        return data

    def output(self, now: float) -> Command:
        """What the motors and the servo get, with the stamp of the last command frame."""
        if abs(now - self._commanded_at) > WATCHDOG:
            return Command(self._command.stamp, tail=self._command.tail)
        return self._command

    def _obey(self, payload: bytes, now: float) -> None:
        try:
            stamp, thrust, tail, vertical, _ = messages.unpack_command(payload)
        except LinkError:
            self.misuse += 1
            return
        degrees = math.degrees(tail)
        degrees = int(degrees) if abs(degrees) < 90 else math.copysign(90, degrees)
        if abs(thrust) > MOTOR_LIMIT:
            thrust = math.copysign(MOTOR_LIMIT, thrust)
        if abs(vertical) > MOTOR_LIMIT:
            vertical = math.copysign(MOTOR_LIMIT, vertical)
        self._command = Command(stamp, thrust, math.radians(degrees), vertical)
        self._commanded_at = now

    def _ask_time(self, now: float) -> None:
        self._outbox += pack(self.revision, messages.TIME, messages.pack_time(0.0))
        self._asked_at = now

    def _announce(self, now: float) -> None:
        self._ask_time(now)
        for (kind, name), number in _IDS.items():
            endpoint = Endpoint(number, name, *TYPES[kind, name], BUFFER)
            self._outbox += pack(self.revision, kind, messages.pack_endpoint(endpoint))
        self._configured, self._synced_at = True, now

    def _height_frame(self) -> bytes:
        air, floor = self.calibration[AIR], self.calibration[FLOOR]
        slope = _SPAN / (air - floor) if air != floor else math.inf
        height = _SURFACE + slope * (self._counts - air)
        frame = self._frames[self._counts] = pack(self.revision, _HEIGHT_ID, FLOAT.pack(height))
        return frame
