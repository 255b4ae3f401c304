"""Seeded flights in the simulated world, watched by a `ModelLearner` through imperfect cameras."""

import math
import time
from pathlib import Path

import numpy as np

from beluga_mab.common.angles import wrap
from beluga_mab.common.records import RATE, Command, State
from beluga_mab.common.tank import Tank
from beluga_mab.sim.world import World
from beluga_mab.sim.world_settings import WorldSettings
from beluga_mab.vehicle.dynamics import advance, clip, follow
from beluga_mab.vehicle.learning.learner import ModelLearner
from beluga_mab.vehicle.settings import Profile, load_profile

PROFILES = {
    "lab": Profile(),
    "2013": load_profile(Path(__file__).parents[2] / "config/profiles/2013.yaml"),
}
START = 1.0  # s at rest before the first thrust
# Until when, thrust, tail and vertical.
OPENING = (
    (0.9, 170, 0.0, -200),
    (1.6, 170, 1.2, 0),
    (2.3, 170, -1.2, 200),
    (3.1, -100, 0.0, 0),
)


class Camera:
    """Sees a quarter of the tank and a little more, with its own offset, clock, ripple and gaps."""

    def __init__(self, index, rng, rate):
        self.side = (1, -1)[index % 2], (1, -1)[index // 2]
        self.period, self.due = 1 / rate, rng.uniform(0, 1 / rate)
        self.offset = rng.normal(size=3) * (0.1, 0.1, 0.03)
        self.warp = rng.normal(size=(3, 2)) * 0.012
        self.clock = rng.uniform(-0.01, 0.01)
        self.noise = np.array([*[rng.uniform(0.002, 0.004)] * 2, rng.uniform(0.002, 0.015)])
        self.ripple, self.hidden, self.rng = np.zeros(3), False, rng

    def see(self, pose):
        """The pose as measured, or None. Near y = 0 only the hull's ends show, now and then."""
        x, y = pose[:2]
        if x * self.side[0] < -0.4 or y * self.side[1] < -0.3:
            return None
        ends = abs(y) < 0.3
        seconds = 0.4 if self.hidden else 1.2 if ends else 10.0
        self.hidden ^= self.rng.random() < self.period / seconds
        kept = math.exp(-self.period / 0.2)
        fresh, white = self.rng.normal(size=(2, 3))
        self.ripple = kept * self.ripple + math.sqrt(1 - kept**2) * fresh
        noise = (0.01, 0.01, 0.03) if ends else self.noise
        error = self.offset + self.warp @ (x, y) + (0.5 * self.ripple + 0.87 * white) * noise
        return None if self.hidden else pose + error


class Lesson:
    """One vehicle, drawn from `seed` but for what is given. `cut` and `snag` are (from, until).

    A cut here is the hard kind, in which the heights still arrive.
    """

    def __init__(
        self, seed, vehicle="lab", *, delay=0.0, rate=30, opening=OPENING, cut=None, snag=None,
        radius=3.2, **world,
    ):  # fmt: skip
        self.rng = rng = np.random.default_rng(seed)
        drawn = {
            "mass_factor": rng.uniform(0.65, 1.4),
            "drag_factor": rng.uniform(0.65, 1.4),
            "reverse_efficiency": rng.uniform(0.3, 0.7),
            "tail_misalignment": rng.uniform(-0.26, 0.26),
            "servo_lag": rng.uniform(0.05, 0.2),
            "tether_pull": rng.uniform(0.1, 0.6),
            "buoyancy": rng.uniform(-0.5, 0.5),
        }
        self.settings = WorldSettings(**drawn | world)
        self.world = World(
            self.settings, profile=PROFILES[vehicle], tank=Tank(radius=radius), vehicles=1, rng=rng
        )
        self.learner = ModelLearner(Profile())
        self.cameras = [Camera(index, rng, rate) for index in range(4)]
        self.delay, self.opening, self.cut, self.snag = delay, opening, cut, snag
        self.goal, self.goal_until = (0.0, 0.0, 2.0), 0.0
        self.states, self.commands, self.costs, self.in_transit = [], [], [], []
        self.distance, self.learnt_after, self.named_after = 0.0, None, None

    def run(self, seconds):
        for _ in range(round(seconds * RATE)):
            self.step()
        return self

    def step(self):
        world, learner, before = self.world, self.learner, self.world.state(0)
        now = world.time
        command = Command(now) if learner.reversed else self.steer(before)
        self.states.append(before)
        self.commands.append(command)
        learner.add_command(command)
        learner.add_height(now, round((before.z + self.rng.normal() * 0.002) / 0.004) * 0.004)
        world.apply(0, Command(now) if self.cut and self.cut[0] <= now < self.cut[1] else command)
        if self.snag and now >= self.snag[0]:
            world.snag(0, self.snag[1] - now)
            self.snag = None
        world.step(1 / RATE)
        after = world.state(0)
        self.distance += math.dist(before[1:3], after[1:3])
        moved = np.array([after.x - before.x, after.y - before.y, wrap(after.yaw - before.yaw)])
        for index, camera in enumerate(self.cameras):
            while camera.due < world.time:
                seen = camera.see(moved * (camera.due - now) * RATE + (*before[1:3], before.yaw))
                if seen is not None:
                    stamp = camera.due + self.delay + camera.clock
                    arrival = camera.due + max(self.delay, 0.08)
                    self.in_transit.append((arrival, index, stamp, *seen[:2], wrap(seen[2])))
                camera.due += camera.period
        while self.in_transit and self.in_transit[0][0] <= world.time:
            learner.add_pose(*self.in_transit.pop(0)[1:])
        began = time.thread_time()
        learner.update(world.time)
        self.costs.append(time.thread_time() - began)
        if learner.learnt and self.learnt_after is None:
            self.learnt_after = self.distance
        if learner.reversed and self.named_after is None:
            self.named_after = world.time - START

    def steer(self, state: State) -> Command:
        """The opening move, and then a plain law that flies from goal to goal."""
        now = state.stamp
        if now < START:
            return Command(now)
        for until, *inputs in self.opening:
            if now - START < until:
                return Command(now, *inputs)
        if now > self.goal_until:
            radius, bearing = self.rng.uniform(0.8, 2.2), self.rng.uniform(0, math.tau)
            height = self.rng.uniform(1.6, 2.1)
            self.goal = radius * math.cos(bearing), radius * math.sin(bearing), height
            self.goal_until = now + 12
        distance = math.dist(self.goal[:2], state[1:3])
        if distance < 0.25:
            self.goal_until = min(self.goal_until, now + 1.5)
        off = wrap(math.atan2(self.goal[1] - state.y, self.goal[0] - state.x) - state.yaw)
        speed = min(0.4, 0.5 * distance) * max(math.cos(off), 0.0) * (distance > 0.25)
        ahead = clip(350 * speed + 700 * (speed - state.surge), -100, 230)
        aside = clip(150 * state.yaw_rate - 180 * off * (distance > 0.25), -200, 200)
        thrust = math.copysign(min(math.hypot(ahead, aside), 255), ahead + 40)
        tail = clip(math.asin(aside / math.hypot(ahead, aside, 1e-9)), -1.4, 1.4)
        vertical = clip(900 * (self.goal[2] - state.z) - 900 * state.heave, -255, 255)
        return Command(now, thrust, tail * math.copysign(1, thrust), vertical)


def dead_reckoning(profile, states, commands, start, seconds=5.0):
    """Metres by which `profile` misses a flight at 30 Hz, from the true state at `start`."""
    first = round(start * RATE)
    last = first + round(seconds * RATE)
    motion, thrust, tail, vertical = states[first][1:9], 0.0, 0.0, 0.0
    for index in range(max(first - 90, 0), last):
        command = commands[index]
        thrust = follow(thrust, command.thrust, profile.motor_lag, 1 / RATE)
        tail = follow(tail, command.tail, profile.servo_lag, 1 / RATE)
        vertical = follow(vertical, command.vertical, profile.motor_lag, 1 / RATE)
        if index >= first:
            motion = advance(profile, motion, thrust, tail, vertical, 1 / RATE)
    return math.dist(motion[:2], states[last][1:3])


def troubled(seed):
    """A rightly wired vehicle that is snagged or cut off early, with or without the opening."""
    rng = np.random.default_rng(seed)
    start = rng.uniform(0, 4)
    trouble = {("cut", "snag")[seed // 2 % 2]: (start, start + rng.choice([1, 3, 6, 60]))}
    return Lesson(
        seed,
        list(PROFILES)[seed % 2],
        delay=rng.uniform(-0.3, 0.3),
        rate=rng.choice([10, 30]),
        opening=OPENING if seed % 5 < 3 else (),
        buoyancy=rng.uniform(-1.5, 1.5),
        tether_pull=rng.uniform(0, 1.5),
        spin_factor=rng.uniform(0, 2),
        **trouble,
    )
