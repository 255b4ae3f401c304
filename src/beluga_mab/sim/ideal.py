"""Noisy sightings straight from the true states, with no image in between."""

import cmath
import math
from collections.abc import Iterator, Sequence

import numpy as np

from beluga_mab.common.angles import wrap
from beluga_mab.common.records import Sighting, State
from beluga_mab.common.tank import Tank
from beluga_mab.perception.camera import Camera, Projection
from beluga_mab.sim.vision_settings import VisionSettings

# What the tracker achieves on rendered frames of a hull that the frame's edge cuts.
_END_IN_VIEW, _SIDE_IN_VIEW = 0.06, 0.03  # m that either must reach into the frame to be seen
_WHOLE_ENOUGH = 0.45  # m from which the heading is as good as a whole hull's

_NOSE, _TAIL = 0.42, 0.58  # shares of the hull's length on either side of its centre


class IdealVision:
    """Stands in for the renderer and the tracker.

    Each true camera reports the hulls that reach into its view, where its calibration puts them.
    """

    def __init__(
        self,
        settings: VisionSettings,
        *,
        cameras: Sequence[Camera],
        calibrations: Sequence[Camera],
        tank: Tank,
        rng: np.random.Generator,
    ) -> None:
        self._cameras, self._calibrations = (
            [camera.at_level(tank.water_level) for camera in each]
            for each in (cameras, calibrations)
        )
        self._settings = settings
        length, side = settings.hull_length, 0.5j * settings.hull_width
        self._extremes = _NOSE * length, -_TAIL * length, side, -side
        self._noise = self._draw(rng)

    def observe(
        self, camera_index: int, stamp: float, states: Sequence[State]
    ) -> list[tuple[int, Sighting]]:
        """Each vehicle that this camera sees, with its sighting."""
        seen = (self._sight(camera_index, stamp, state) for state in states)
        return [(vehicle, sighting) for vehicle, sighting in enumerate(seen) if sighting]

    def _sight(self, index: int, stamp: float, state: State) -> Sighting | None:
        camera, settings = self._cameras[index], self._settings
        centre, z, heading = complex(state.x, state.y), state.z, cmath.rect(1.0, state.yaw)
        if (view := camera.look(state.x, state.y, z)) is None:
            return None
        anchor, yaw_sd = 0j, settings.ideal_yaw_sd
        if (depth := _depth_in_view(camera, view)) < -settings.hull_length:
            return None
        if depth < _TAIL * settings.hull_length:
            places = [centre + extreme * heading for extreme in self._extremes]
            depths = [_depth_in_view(camera, camera.look(p.real, p.imag, z)) for p in places]
            nose, tail, left, right = depths
            ends, sides = max(nose, tail), max(left, right)
            if ends < _END_IN_VIEW and sides < _SIDE_IN_VIEW:
                return None
            if min(depths) < 0:
                anchor = complex(self._extremes[depths.index(max(depths))])
                yaw_sd *= max(_WHOLE_ENOUGH / max(ends, sides, _END_IN_VIEW), 1.0)
        first = centre + anchor * heading
        place, ahead = (
            camera.mistaken_for(self._calibrations[index], point.real, point.imag, z)
            for point in (first, first + 0.1 * heading)
        )
        if cmath.isnan(ahead - place):
            return None
        dx, dy, turn = next(self._noise)
        yaw = wrap(cmath.phase(ahead - place) + yaw_sd * turn)
        place += settings.ideal_position_sd * complex(dx, dy) - anchor * cmath.rect(1.0, yaw)
        return Sighting(
            *(stamp, index, place.real, place.imag, z, view.dx_dz, view.dy_dz, yaw),
            *(settings.ideal_position_sd, yaw_sd, anchor.real, anchor.imag),
        )

    def _draw(self, rng: np.random.Generator) -> Iterator[list[float]]:
        while True:
            yield from rng.standard_normal((1024, 3)).tolist()


def _depth_in_view(camera: Camera, view: Projection | None) -> float:
    """Metres by which a point lies inside the frame."""
    if view is None:
        return -math.inf
    u, v = view.u, view.v
    return min(u, v, camera.lens.width - 1 - u, camera.lens.height - 1 - v) / view.scale
