"""Pilots flying in the simulated world, on noisy states and with a step of latency."""

import itertools
import math

import numpy as np

from beluga_mab.common.records import RATE, Command, Leg, Sighting, State, Waypoint
from beluga_mab.common.share import SHARE
from beluga_mab.common.tank import Tank
from beluga_mab.sim.world import World
from beluga_mab.sim.world_settings import WorldSettings
from beluga_mab.vehicle.pilot import Pilot
from beluga_mab.vehicle.settings import ControlSettings, Profile, SafetySettings, load_profile

NOISE = np.array([0, 0.003, 0.003, 0.003, 0.01, 0.008, 0.005, 0.008, 0.03])
UNDER_WAY = (Leg.FLYING, Leg.DWELLING)

# Long legs, short hops, about-turns and repeats, mostly at the wall.
TOUR = [
    *((-2.4, -0.8), (2.4, 0.8), (2.4, 0.8), (2.4, 0.0), (-0.8, 2.4), (0.0, 2.4), (0.0, 1.6)),
    *((0.8, -2.4), (1.6, -1.6), (0.8, -2.4), (-1.6, 1.6), (0.0, 0.0), (2.4, -0.8), (-2.4, 0.0)),
]

# A vehicle unlike the lab's model: quick, with slow motors, and a hull that sways as it turns.
NIMBLE = Profile(
    thrust_curve=0.5,
    surge_mass=10,
    surge_drag=8,
    surge_damping=6,
    turn_drag=10,
    sway_mass=25,
    sway_drag=200,
    side_thrust=1.5,
    yaw_inertia=0.2,
    yaw_drag=1,
    yaw_damping=0.5,
    motor_lag=0.4,
    servo_lag=0.25,
)
LOGGED_2013 = load_profile(SHARE / "config" / "profiles" / "2013.yaml")


class FullView:
    """The coverage of a tank in which a vehicle is seen everywhere."""

    def __init__(self):
        self.live, self.axis = 1, np.zeros(1)

    def gaps(self, z):
        return np.full((1, 1), self.gap(0.0, 0.0, z), np.float32)

    def gap(self, x, y, z):
        return -math.inf

    def trackable(self, points):
        return np.ones(len(points), bool)


def make_pilot(index=0, controller="compensated", profile=None, *, learnt=True, coverage=None):
    pilot = Pilot(
        index=index,
        controller=controller,
        control=ControlSettings(),
        safety=SafetySettings(),
        profile=profile or Profile(),
        tank=Tank(),
        coverage=coverage or FullView(),
    )
    pilot.set_model(profile or Profile(), learnt=learnt)
    return pilot


class Rig:
    """`starts` are (x, y, yaw). Vehicles in `failed` have no motors and give no estimates.

    The pilots have `learnt` the true model, or else believe the lab's. `sd` is the stated error of
    their positions, which are good even where they are `hidden` from the cameras.
    """

    def __init__(
        self,
        *starts,
        controller="compensated",
        profile=None,
        learnt=True,
        sd=0.0,
        coverage=None,
        **world,
    ):
        starts, profile = starts or [(0, 0, 0)], profile or Profile()
        rng = np.random.default_rng(0)
        self.world = World(
            WorldSettings(**world), profile=profile, tank=Tank(), vehicles=len(starts), rng=rng
        )
        for index, (x, y, yaw) in enumerate(starts):
            self.world.place(index, State(0.0, x, y, 2.0, yaw))
        self.true_model = Profile(**vars(self.world.model))
        believed = self.true_model if learnt else Profile()
        self.pilots = [
            make_pilot(index, controller, believed, learnt=learnt, coverage=coverage)
            for index in range(len(starts))
        ]
        self.variance = (sd * sd,) * 8
        self.pilot = self.pilots[0]
        self.failed = set()
        self.hidden = lambda state: bool(coverage) and coverage.gap(*state[1:4]) > 0.15
        self.states, self.commands = [], []
        self.closest = math.inf
        self._noise = itertools.cycle((rng.normal(size=(1009, 9)) * NOISE).tolist())
        self._ids = itertools.count(1)
        self._late = [Command(0.0)] * len(starts)

    @property
    def state(self):
        return self.world.state(0)

    @property
    def max_radius(self):
        return max(math.hypot(state.x, state.y) for state in self.states)

    @property
    def max_turns(self):
        yaw = np.unwrap([state.yaw for state in self.states])
        return np.abs(yaw - yaw[0]).max() / math.tau

    @property
    def top_speed(self):
        return max(math.hypot(state.surge, state.sway) for state in self.states)

    def tour(self, dwell=0.0):
        return sum(self.visit(x, y, dwell=dwell) for x, y in TOUR)

    def send(self, x, y, z=2.0, *, dwell=0.0, vehicle=0):
        waypoint = Waypoint(self.world.time, next(self._ids), 0, x, y, z, dwell)
        self.pilots[vehicle].set_waypoint(waypoint)
        for pilot in self.pilots:
            pilot.observe_waypoint(vehicle, waypoint)

    def step(self, twist=None):
        truth = [self.world.state(index) for index in range(len(self.pilots))]
        for index, pilot in enumerate(self.pilots):
            self.world.apply(index, self._late[index])
            self._late[index] = Command(self.world.time)
            if index not in self.failed:
                state = State(*map(sum, zip(truth[index], next(self._noise), strict=False)))
                state = state._replace(variance=self.variance)
                if not self.hidden(state):
                    pilot.observe_sighting(
                        index, Sighting(state.stamp, 0, *state[1:4], 0, 0, 0, 1, 1)
                    )
                self._late[index] = pilot.drive(state, *twist) if twist else pilot.step(state)
                for other in self.pilots:
                    other.observe(index, state)
        for a, b in itertools.combinations(truth, 2):
            self.closest = min(self.closest, math.dist(a[1:3], b[1:3]))
        self.states.append(truth[0])
        self.commands.append(self._late[0])
        self.world.step(1 / RATE)

    def run(self, seconds, twist=None):
        for _ in range(round(seconds * RATE)):
            self.step(twist)

    def finish(self, limit=60.0):
        """Fly until no working vehicle is under way, and return the seconds that it took."""
        start = self.world.time
        working = [pilot for index, pilot in enumerate(self.pilots) if index not in self.failed]
        while any(pilot.progress.leg in UNDER_WAY for pilot in working):
            assert self.world.time - start < limit, [pilot.progress for pilot in working]
            self.step()
        return self.world.time - start

    def visit(self, x, y, z=2.0, *, dwell=0.0):
        self.send(x, y, z, dwell=dwell)
        seconds = self.finish(60.0 + dwell)
        assert self.pilot.progress.leg == Leg.DONE, self.pilot.progress
        return seconds
