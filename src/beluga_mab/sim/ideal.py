"""Noisy sightings straight from the true states, with no image in between."""

from collections.abc import Iterator, Sequence

import numpy as np

from beluga_mab.common.angles import wrap
from beluga_mab.common.records import Sighting, State
from beluga_mab.common.tank import Tank
from beluga_mab.perception.camera import Camera
from beluga_mab.sim.vision_settings import VisionSettings


class IdealVision:
    """Stands in for the renderer and the tracker: each camera reports the hulls in its view."""

    def __init__(
        self,
        settings: VisionSettings,
        *,
        cameras: Sequence[Camera],
        tank: Tank,
        rng: np.random.Generator,
    ) -> None:
        self._cameras = [camera.at_level(tank.water_level) for camera in cameras]
        self._sd = settings.ideal_position_sd, settings.ideal_yaw_sd
        self._margin = settings.hull_length / 3
        self._noise = self._draw(rng)

    def observe(
        self, camera_index: int, stamp: float, states: Sequence[State]
    ) -> list[tuple[int, Sighting]]:
        """Each vehicle that this camera sees, with its sighting."""
        camera = self._cameras[camera_index]
        lens = camera.lens
        sightings = []
        for vehicle, state in enumerate(states):
            _, x, y, z, yaw = state[:5]
            if (seen := camera.look(x, y, z)) is None:
                continue
            u, v, scale, dx_dz, dy_dz = seen
            margin = self._margin * scale
            if margin < u < lens.width - margin and margin < v < lens.height - margin:
                dx, dy, turn = next(self._noise)
                sighting = Sighting(
                    stamp,
                    camera_index,
                    x + dx,
                    y + dy,
                    z,
                    dx_dz,
                    dy_dz,
                    wrap(yaw + turn),
                    *self._sd,
                )
                sightings.append((vehicle, sighting))
        return sightings

    def _draw(self, rng: np.random.Generator) -> Iterator[list[float]]:
        position_sd, yaw_sd = self._sd
        while True:
            yield from rng.normal(0, (position_sd, position_sd, yaw_sd), (1024, 3)).tolist()
