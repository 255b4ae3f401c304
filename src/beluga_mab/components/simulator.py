"""The simulator: the tank, its cameras and the boards, as both drivers run them."""

import contextlib
import math
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from beluga_mab.common import topics
from beluga_mab.common.files import write_atomic
from beluga_mab.common.records import RATE, Event, State
from beluga_mab.common.wire import Wire
from beluga_mab.components.settings import SimulatorNodeSettings
from beluga_mab.perception.camera import Camera
from beluga_mab.perception.camera_files import load_cameras, read_camera
from beluga_mab.perception.camera_monitor import CameraMonitor
from beluga_mab.sim.board import SimulatedBoard
from beluga_mab.sim.board_memory import BoardMemory
from beluga_mab.sim.cameras import CameraRig, Exposure, load_true_cameras
from beluga_mab.sim.checkpoint import CHECKPOINT, read_checkpoint
from beluga_mab.sim.ideal import IdealVision
from beluga_mab.sim.simulated_tank import SimulatedTank
from beluga_mab.sim.world import World
from beluga_mab.vehicle.settings import load_profile

CHECKPOINT_PERIOD_S = 5.0


def _calibrations(settings: SimulatorNodeSettings) -> list[Camera]:
    """Those of the tracker. Where it has only the default ones, and they cannot pair with the
    true cameras, those stand for themselves; a search refuses that before it starts.
    """
    true = settings.world.cameras
    if true and not settings.tracker.cameras and len(true) != settings.cameras:
        return list(map(read_camera, true))
    return load_cameras(settings.tracker)


class Simulator:
    """Publishes the truth, and either hands on rendered frames or publishes ideal sightings."""

    def __init__(
        self,
        wire: Wire,
        settings: SimulatorNodeSettings,
        *,
        on_frame: Callable[[int, float, np.ndarray], None],
        folder: Path | None,
        height_rate: float,
    ) -> None:
        vehicles, tank = range(settings.vehicles), settings.tank
        self.calibrations = calibrations = _calibrations(settings)
        mounted = load_true_cameras(settings.world, calibrations)
        rig = CameraRig(settings.world, mounted, settings.rng("cameras"))
        self.cameras = cameras = rig.cameras
        true_profile = settings.world.profile
        world = World(
            settings.world,
            profile=load_profile(true_profile) if true_profile else settings.model,
            tank=tank,
            vehicles=settings.vehicles,
            rng=settings.rng("world"),
            keep_out=settings.field.keep_out,
        )
        boards = [
            SimulatedBoard(rng=settings.rng("board", v), height_rate=height_rate) for v in vehicles
        ]
        memory = settings.world.board_memory
        self._memory = BoardMemory(memory) if memory else None
        if self._memory:
            self._memory.recall(boards)
        self.tank = SimulatedTank(
            world,
            boards,
            rig=rig,
            tank=tank,
            faults=settings.faults,
            rng=settings.rng("faults"),
        )
        self._checkpoint = folder and folder / CHECKPOINT
        if self._checkpoint and self._checkpoint.exists():
            state = read_checkpoint(self._checkpoint, vehicles=settings.vehicles)
            self.tank.restore(state, pause=2 * CHECKPOINT_PERIOD_S)
        self._saved = -math.inf
        self._on_frame = on_frame
        self._truth = [wire.sender(topics.TRUTH, vehicle) for vehicle in vehicles]
        self._event = wire.sender(topics.EVENTS)
        for vehicle in vehicles:
            wire.listen(topics.HOLD, vehicle, partial(self._hold, vehicle))
        rng = settings.rng("vision")
        if settings.vision == "ideal":
            self._ideal = IdealVision(
                settings.rendering, cameras=cameras, calibrations=calibrations, tank=tank, rng=rng
            )
            self._monitor = CameraMonitor(wire, cameras=len(cameras), vehicles=settings.vehicles)
            self.show = self._sight
            wire.report(lambda: [self._monitor.health()])
        else:
            from beluga_mab.sim.renderer import Renderer

            self._renderer = Renderer(settings.rendering, cameras=cameras, tank=tank, rng=rng)
            self.show = self._render

    def step(self) -> list[Exposure]:
        """Advance by one control period. Pass each frame that arrives to `show`."""
        tank = self.tank
        exposures = tank.step()
        for vehicle, publish in enumerate(self._truth):
            publish(tank.world.state(vehicle))
        self._remember()
        while tank.events:
            self._event(tank.events.pop(0))
        if tank.elapsed - self._saved > CHECKPOINT_PERIOD_S:
            self.save()
        return exposures

    def save(self) -> None:
        """Leave a checkpoint, from which a restarted simulator goes on a little later."""
        self._saved = self.tank.elapsed
        if self._checkpoint:
            with contextlib.suppress(OSError):  # the planner reports a full disk
                write_atomic(self._checkpoint, self.tank.checkpoint())

    def _hold(self, vehicle: int, message: Any) -> None:
        self.tank.world.hold(vehicle, message.data)

    def _remember(self) -> None:
        try:
            if self._memory:
                self._memory.remember(self.tank.boards)
        except OSError as error:
            text = f"cannot write world.board_memory ({error.strerror}); the boards will forget"
            self._event(Event(self.tank.world.time, -1, "board_memory", text))

    def _render(self, exposure: Exposure) -> None:
        camera, stamp, states, decoys = exposure
        image = self._renderer.render(camera, states[0].stamp, states, decoys=decoys)
        self._on_frame(camera, stamp, image)

    def _sight(self, exposure: Exposure) -> None:
        camera, stamp, states, decoys = exposure
        if decoys:  # a false blob is taken for a vehicle now and then, as a poor tracker would
            x, y, _, _ = decoys[0]
            mistaken = round(stamp * RATE) % (4 * len(states))
            states = [
                State(stamp, x, y, state.z, 0.0) if vehicle == mistaken else state
                for vehicle, state in enumerate(states)
            ]
        if (corrected := self._monitor.correct(camera, stamp)) is not None:
            self._monitor.publish(camera, self._ideal.observe(camera, corrected, states))
