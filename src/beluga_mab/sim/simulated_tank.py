"""The tank as the rest of the system meets it: frames from cameras, and bytes on serial lines."""

import json
import math
from collections.abc import Sequence

import numpy as np

from beluga_mab.common.records import RATE, Event, State
from beluga_mab.common.tank import Tank
from beluga_mab.sim.board import SimulatedBoard
from beluga_mab.sim.cameras import CameraRig, Decoy, Exposure
from beluga_mab.sim.fault_settings import Fault, FaultKind
from beluga_mab.sim.world import World

NOISY_BYTES = 0.02
DECOY_RADIUS = 0.15


class SimulatedTank:
    """A world, a board for each vehicle and the cameras, advanced a control period at a time."""

    def __init__(
        self,
        world: World,
        boards: Sequence[SimulatedBoard],
        *,
        rig: CameraRig,
        tank: Tank,
        faults: Sequence[Fault],
        rng: np.random.Generator,
    ) -> None:
        self.world, self.boards, self.rig = world, boards, rig
        self.events: list[Event] = []
        self.elapsed = 0.0
        """Simulated seconds, which a jump of the clock does not disturb."""
        self._tank, self._rng = tank, rng
        self._coming = sorted(faults, key=lambda fault: -fault.at)
        self._active: list[Fault] = []
        self._decoys: dict[Fault, Decoy] = {}

    def step(self) -> list[Exposure]:
        """Advance by one control period, and return the frames that arrive in it."""
        world, vehicles = self.world, range(len(self.boards))
        if self._coming or self._active:
            self._update_faults()
        for vehicle in vehicles:
            world.apply(vehicle, self.boards[vehicle].output(self.elapsed))
        contacts, decoys = world.contacts, list(self._decoys.values())
        reached, self.elapsed = self.elapsed, self.elapsed + 1 / RATE
        for time, camera in self.rig.shutters(self.elapsed):
            world.step(time - reached)
            reached = time
            if not self._suffers("dropout", camera):
                self.rig.expose(camera, time, [world.state(v) for v in vehicles], decoys)
        if self.elapsed - reached > 1e-9:
            world.step(self.elapsed - reached)
        if world.contacts > contacts:
            radii = [math.hypot(state.x, state.y) for state in map(world.state, vehicles)]
            outermost = radii.index(max(radii))
            self.events.append(Event(world.time, outermost, "wall_contact", "touched the wall"))
        arrived = self.rig.arrivals(self.elapsed)
        return [frame for frame in arrived if not self._suffers("dropout", frame.camera)]

    def write(self, vehicle: int, data: bytes) -> None:
        """Send bytes down a vehicle's tether."""
        self.boards[vehicle].receive(self._line(vehicle, data), self.elapsed)

    def read(self, vehicle: int) -> bytes:
        """The bytes that have come up a vehicle's tether."""
        height = self.world.state(vehicle).z
        return self._line(vehicle, self.boards[vehicle].poll(self.elapsed, height))

    def checkpoint(self) -> str:
        """The time and the vehicles' places, for `restore`."""
        poses = [(*s.position, s.yaw) for s in map(self.world.state, range(len(self.boards)))]
        state = {"time": self.world.time, "elapsed": self.elapsed, "poses": poses}
        return json.dumps({"format": 1, **state})

    def restore(self, checkpoint: str, *, pause: float) -> None:
        """Go on `pause` seconds after a checkpoint, with the vehicles at rest where they were."""
        state = json.loads(checkpoint)
        self.world.time, self.elapsed = state["time"] + pause, state["elapsed"] + pause
        self.rig.skip_to(self.elapsed)
        self._coming = [fault for fault in self._coming if fault.at > self.elapsed]
        for vehicle, pose in enumerate(state["poses"]):
            self.world.place(vehicle, State(self.world.time, *pose))

    def _line(self, vehicle: int, data: bytes) -> bytes:
        if not self._active:
            return data
        if self._suffers("link_cut", vehicle):
            return b""
        if self._suffers("serial_noise", vehicle):
            hit = self._rng.random(len(data)) < NOISY_BYTES
            noise = self._rng.integers(0, 256, len(data), dtype=np.uint8)
            return np.where(hit, noise, np.frombuffer(data, np.uint8)).tobytes()
        return data

    def _suffers(self, kind: FaultKind, index: int) -> bool:
        active = self._active
        return bool(active) and any(f.kind == kind and f.index in (None, index) for f in active)

    def _update_faults(self) -> None:
        while self._coming and self._coming[-1].at <= self.elapsed:
            self._begin(self._coming.pop())
        self._active = [fault for fault in self._active if self.elapsed < fault.at + fault.duration]
        self._decoys = {fault: at for fault, at in self._decoys.items() if fault in self._active}

    def _begin(self, fault: Fault) -> None:
        if fault.kind == "clock_jump":
            self.world.time = max(self.world.time + fault.duration, 0.0)
        elif fault.kind == "snag":
            for vehicle in range(len(self.boards)):
                if fault.index in (None, vehicle):
                    self.world.snag(vehicle, fault.duration)
        else:
            self._active.append(fault)
        if fault.kind == "blob":
            x, y = (self._tank.radius * self._rng.uniform(-0.6, 0.6, 2)).tolist()
            self._decoys[fault] = x, y, self._tank.water_level, DECOY_RADIUS
        text = f"simulated {fault.kind} of {fault.duration:g} s"
        self.events.append(Event(self.world.time, -1, "fault", text))
