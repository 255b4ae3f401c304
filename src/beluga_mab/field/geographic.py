"""Longitude and latitude, and the plane in which a survey has its true shape."""

import numpy as np

from beluga_mab.common.kernels import Floats

LEAST_TELLING_LATITUDE = 8.0
"""Nearer to the equator, a degree is within 1% as long eastwards as northwards."""

_OFFSET_IN_WIDTHS = 3.0
_WIDEST_SPACING = 0.1
_NEAR_THE_ANTIMERIDIAN = 170.0


def on_earth(places: Floats) -> np.ndarray:
    """Whether each row is a longitude, from -180 or from 0, and a latitude."""
    return np.asarray((np.abs(places[:, 0]) <= 360) & (np.abs(places[:, 1]) <= 90))


def unwrapped(places: Floats) -> Floats:
    """Places without a unit, joined up if they seem to lie on both sides of the antimeridian."""
    east, north = np.median(np.abs(places), axis=0)
    if _NEAR_THE_ANTIMERIDIAN < east <= 180 and north <= 90 and np.abs(places[:, 0]).max() <= 180:
        return np.column_stack([places[:, 0] % 360, places[:, 1]])
    return places


def could_be_degrees(places: Floats) -> bool:
    """Whether places without a unit lie as a survey in degrees does: far from the origin."""
    width = np.ptp(unwrapped(places), axis=0).max()
    return bool(
        on_earth(places).all()
        and abs(np.median(places[:, 1])) >= LEAST_TELLING_LATITUDE
        and np.abs(places).max() >= _OFFSET_IN_WIDTHS * width
    )


def look_like_degrees(places: Floats) -> bool:
    """Whether they are also closer together than anyone measures in metres."""
    spacing = np.ptp(unwrapped(places), axis=0).max() / len(places) ** 0.5
    return could_be_degrees(places) and bool(spacing < _WIDEST_SPACING)


def middle(places: Floats) -> tuple[float, float]:
    """A longitude and latitude among the places, even across the antimeridian or around a pole."""
    east, north = np.radians(places.T)
    x, y, z = (
        np.median(part)
        for part in (np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north))
    )
    return float(np.degrees(np.arctan2(y, x))), float(np.degrees(np.arctan2(z, np.hypot(x, y))))


def project(places: Floats, origin: tuple[float, float]) -> Floats:
    """Metres east and north of `origin`, in its azimuthal equidistant projection of WGS 84."""
    from pyproj import Proj

    plane = Proj(proj="aeqd", lon_0=origin[0], lat_0=origin[1], ellps="WGS84")
    east = (places[:, 0] + 180) % 360 - 180
    return np.column_stack(plane(east, places[:, 1]))
