"""What is learnt in flight: the model, the cameras' delay and the wiring."""

import itertools
import math
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from missions import heading, options, row

from beluga_mab.common import topics
from beluga_mab.common.records import RATE
from beluga_mab.mission.arguments import load_config
from beluga_mab.mission.driver import Mission
from beluga_mab.mission.inputs import prepare
from beluga_mab.vehicle.learning.polarity_check import MOTORS
from beluga_mab.vehicle.settings import Profile

ROOT = Path(__file__).parents[1]
sys.path.append(str(ROOT / "test"))
from vehicle.lessons import Lesson, dead_reckoning, troubled  # noqa: E402

VEHICLES = {"The lab's": [], "2013": [f"world.profile:={ROOT / 'config/profiles/2013.yaml'}"]}
SECONDS = 36


class Watched(Mission):
    """A search through rendered images in a world drawn from `seed`, with what was true in it."""

    def __init__(self, seed: int, words: list[str]) -> None:
        rng = np.random.default_rng(seed)
        world = {
            "mass_factor": rng.uniform(0.7, 1.3),
            "drag_factor": rng.uniform(0.7, 1.3),
            "reverse_efficiency": rng.uniform(0.3, 0.7),
            "tail_misalignment": rng.uniform(-0.26, 0.26),
            "camera_delay": rng.uniform(0.03, 0.25),
            "camera_clock_error": seed % 2,
            "camera_rate": (30, 10, 60, 30, 10)[seed % 5],
        }
        drawn = [f"world.{name}:={value}" for name, value in world.items()]
        super().__init__(*prepare(load_config([f"seed:={seed}", "policy:=ucl", *drawn, *words])))
        self.states, self.commands, self.models, self.sightings = [], [], [], []
        self.bus.listen(topics.MODEL, 0, self.models.append)
        self.bus.listen(topics.SIGHTING, 0, self.sightings.append)
        self.first_move = math.inf

    def run(self, seconds: float) -> None:
        while len(self.states) < seconds * RATE and not (self.ended or self.named()):
            self.states.append(self.tank.world.state(0))
            self.step()
            self.commands.append(self.tank.boards[0].output(self.tank.elapsed))
            if self.commands[-1].thrust:
                self.first_move = min(self.first_move, self.states[-1].stamp)

    def named(self) -> tuple[str, ...]:
        return tuple(self.models[-1].reversed.split()) if self.models else ()

    def model_at(self, time: float):
        return [model for model in self.models if model.stamp <= time][-1]

    def true_delay(self) -> float:
        """The delay at which the sharp sightings' headings best match the truth."""
        times, yaws = np.array([(state.stamp, state.yaw) for state in self.states]).T
        sharp = [(s.stamp, s.yaw, s.camera) for s in self.sightings if s.yaw_sd < 0.03]
        stamps, seen, cameras = np.array(sharp).T

        def spread(delay: float) -> float:
            off = np.sin(seen - np.interp(stamps - delay, times, np.unwrap(yaws)))
            return sum(np.std(off[cameras == c]) * np.sum(cameras == c) for c in set(cameras))

        return min(np.arange(-0.4, 0.4, 0.002), key=spread)


def learn(seed: int, words: list[str]) -> list[float]:
    flight = Watched(seed, words)
    flight.run(SECONDS)
    if flight.named():
        raise SystemExit(f"seed {seed}: a false alarm of {flight.named()}")
    first = next((model for model in flight.models if model.learnt), None)
    path = np.array([s[1:3] for s in flight.states if not first or s.stamp <= first.stamp])
    metres = np.hypot(*np.diff(path, axis=0).T).sum() if first else math.inf
    early, late = first or flight.models[-1], flight.model_at(flight.first_move + 20)
    misses = [
        np.mean([dead_reckoning(profile, flight.states, flight.commands, t) for t in (22, 26, 30)])
        for profile in (Profile(), *(Profile.model_validate_json(m.profile) for m in (early, late)))
    ]
    return [metres, abs(late.delay - flight.true_delay()), late.delay_sd, *misses]


def name(seed: int, words: list[str], wiring: tuple[str, ...]) -> tuple[set[str], float]:
    flight = Watched(seed, [*words, f"world.reversed:={','.join(wiring)}"])
    flight.run(15)
    return set(flight.named()), flight.states[-1].stamp - flight.first_move


def false_alarm(seed: int) -> bool:
    return bool(troubled(seed).run(20).learner.reversed)


def main() -> None:
    args = options(__doc__, 20).parse_args()
    seeds = range(args.first, args.first + args.seeds)
    with ProcessPoolExecutor(args.jobs) as pool:
        heading(
            *("Vehicle", "Learnt after (m)", "Delay's error (ms)", "Within 2 SD"),
            *("Miss in 5 s (m): lab's model", "when first learnt", "after 20 s"),
        )
        for vehicle, words in VEHICLES.items():
            metres, error, sd, *misses = np.array([*pool.map(learn, seeds, [words] * len(seeds))]).T
            row(
                vehicle,
                f"{np.median(metres):.1f}, {metres.max():.1f}",
                f"{np.median(error) * 1e3:.0f}, {error.max() * 1e3:.0f}",
                f"{(error < 2 * sd).sum()} of {len(seeds)}",
                *(f"{np.median(miss):.2f}, {miss.max():.2f}" for miss in misses),
            )
        heading("Vehicle", "Reversed", "Flights", "Exactly, in 4 s", "Any, in 5 s", "Wrongly")
        for (vehicle, words), counts in itertools.product(VEHICLES.items(), ([1], [2, 3])):
            wirings = [w for count in counts for w in itertools.combinations(MOTORS, count)]
            cases = list(zip(range(args.first, args.first + 24), itertools.cycle(wirings)))
            jobs = [(set(wiring), pool.submit(name, s, words, wiring)) for s, wiring in cases]
            found = [(truth, *job.result()) for truth, job in jobs]
            row(
                *(vehicle, "One" if counts == [1] else "Several", len(found)),
                sum(named == truth and seconds < 4 for truth, named, seconds in found),
                sum(bool(named) and seconds < 5 for _, named, seconds in found),
                sum(bool(named - truth) for truth, named, _ in found),
            )
        troubles = range(args.first, args.first + 20 * args.seeds)
        alarms = sum(pool.map(false_alarm, troubles))
    print(f"\n{alarms} false alarms in {len(troubles)} flights with an early snag or cut")
    costs = np.array(Lesson(args.first).run(180).costs) * 1e3
    late = costs[round(60 * RATE) :].mean() * RATE
    print(f"longest update {costs.max():.1f} ms; {late:.2f} ms a second after the first minute")


if __name__ == "__main__":
    main()
