"""The control step, routes round keep-out zones, and `identify`."""

import math
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from harness import Row, command, timed
from scipy.integrate import solve_ivp
from scipy.optimize import least_squares

from beluga_mab.common.records import RATE, Command, Leg, Waypoint
from beluga_mab.common.tank import Tank
from beluga_mab.sim.world import World
from beluga_mab.sim.world_settings import WorldSettings
from beluga_mab.vehicle.identification.fit import fit_profile
from beluga_mab.vehicle.identification.logs import read_run
from beluga_mab.vehicle.identification.prediction import Windows, cut_windows, predict
from beluga_mab.vehicle.route import find_route
from beluga_mab.vehicle.settings import LawName, Profile

sys.path.append(str(Path(__file__).parents[1] / "test"))
from vehicle.rig import make_pilot

STEPS = 3000


def make_world(vehicles: int, **settings: float) -> World:
    rng, world = np.random.default_rng(0), WorldSettings(**settings)
    return World(world, profile=Profile(), tank=Tank(), vehicles=vehicles, rng=rng)


def fly(controller: LawName, vehicles: int) -> None:
    """Random waypoints, on true states."""
    world, rng = make_world(vehicles), np.random.default_rng(1)
    pilots = [make_pilot(index, controller) for index in range(vehicles)]
    for step in range(STEPS):
        for index, pilot in enumerate(pilots):
            if pilot.progress.leg not in (Leg.FLYING, Leg.DWELLING):
                x, y = rng.uniform(-1.8, 1.8, 2).tolist()
                pilot.set_waypoint(Waypoint(world.time, step + 1, 0, x, y, 2.0, 1.0))
            state = world.state(index)
            world.apply(index, pilot.step(state))
            for other in pilots:
                other.observe(index, state)
        world.step(1 / RATE)


def lab_equations(_: float, state: np.ndarray) -> list[float]:
    _, _, z, yaw, u, w, rate = state
    return [
        *(u * math.cos(yaw), u * math.sin(yaw), w, rate),
        (8.0 - 66 * u * abs(u)) / 30,
        (0.6 * (1.5 - z) - 60 * w * abs(w)) / 15,
        (-1.0 - 3.3 * rate * abs(rate)) / 1.4,
    ]


def write_log(path: Path, seconds: float) -> Path:
    """Random commands in a tank with no wall in reach, logged at the lab's rate with its noise."""
    rng, tank = np.random.default_rng(2), Tank(radius=50)
    settings = WorldSettings(mass_factor=0.7, drag_factor=0.6)
    world, rows = World(settings, profile=Profile(), tank=tank, vehicles=1, rng=rng), []
    for step in range(round(seconds / 0.06)):
        if step % 40 == 0:
            inputs = rng.uniform([0, -1.2, -200], [255, 1.2, 150]).tolist()
            world.apply(0, Command(0.0, *inputs))
        rows.append([*world.state(0)[:5], *inputs])
        world.step(0.06)
    table = np.array(rows) + rng.normal(size=(len(rows), 8)) * [0, 4e-3, 4e-3, 2e-3, 0.05, 0, 0, 0]
    header = "t,x,y,z,yaw,thrust,servo,vertical"
    np.savetxt(path, table, fmt="%.4f", delimiter=",", header=header, comments="")
    return path


def plain_fit(windows: Windows) -> None:
    """The same model and parameters, left to SciPy's defaults."""
    start = Profile().model_dump()
    guess = np.array([value or 0.1 for value in start.values()])

    def residuals(logs: np.ndarray) -> np.ndarray:
        model = SimpleNamespace(**dict(zip(start, guess * np.exp(logs), strict=True)))
        return np.append((predict(model, windows) - windows.end) / 0.06, logs)

    least_squares(residuals, np.zeros(len(guess)), ftol=1e-3)


def rows() -> Iterator[Row]:
    world = make_world(1)
    world.apply(0, Command(0.0, 180, 0.4))
    ours = timed(partial(world.step, 1 / RATE), number=STEPS)
    peer = timed(lambda: solve_ivp(lab_equations, (0, 1 / RATE), np.full(7, 0.3)), number=100)
    yield Row("World step", "Python", "1 vehicle", ours, "SciPy solve_ivp", peer)
    for controller, vehicles in (("thesis", 1), ("compensated", 1), ("compensated", 4)):
        seconds = timed(partial(fly, controller, vehicles), repeat=3) / STEPS
        yield Row(
            f"World and pilot step, {controller}", "Python", f"{vehicles} vehicle(s)", seconds
        )
    for zones in (3, 30):
        rng = np.random.default_rng(3)
        circles = [(x, y, 0.9 / zones**0.5) for x, y in rng.uniform(-1.6, 1.6, (zones, 2)).tolist()]
        across = partial(find_route, (-2.6, -0.2), (2.6, 0.2), [*circles, (0, 0, 0.3)], 2.7)
        yield Row("Route round keep-out zones", "Python", f"{zones} zones", timed(across, number=5))
    with tempfile.TemporaryDirectory() as scratch:
        for minutes in (8, 80):
            path, size = write_log(Path(scratch, "log.csv"), 60 * minutes), f"{minutes} min of log"
            windows = cut_windows([read_run(path)])
            ours = timed(partial(fit_profile, windows), repeat=1)
            peer = timed(partial(plain_fit, windows), repeat=1)
            yield Row("Fit a profile", "Python", size, ours, "SciPy least_squares, plain", peer)
            whole = partial(command, "identify", path, "--out", Path(scratch, str(minutes)))
            yield Row("identify, plot included", "Command line", size, timed(whole, repeat=1))
