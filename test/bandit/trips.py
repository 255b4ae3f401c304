"""Searches of a 6 m square at 0.3 m/s, with a virtual probe."""

import math

import numpy as np

from beluga_mab import Search
from beluga_mab.field.layouts import box
from beluga_mab.sim.probe import VirtualProbe
from beluga_mab.sim.probe_settings import ProbeSettings

GRID = box([6, 6], 6 / 14)
GRID -= GRID.min(axis=0)
SPEED = 0.3


def bump(x, y, width):
    """A Gaussian of height 1. Its place and width are shares of the side."""
    return lambda p: np.exp(-(((p / 6 - [x, y]) ** 2).sum(axis=-1)) / (2 * width**2))


def two_peaks(p):
    return 0.7 * bump(0.24, 0.31, 0.2)(p) + bump(0.8, 0.75, 0.09)(p)


def two_clear_peaks(p):
    """The best arm stands clear of the next, where those of `two_peaks` all but tie."""
    return 0.7 * bump(0.24, 0.31, 0.2)(p) + bump(0.8, 0.72, 0.09)(p)


def source(p):
    return 21 + 0.5 * bump(0.71, 0.64, 0.15)(p)


def start(policy, **options):
    return Search(GRID, policy=policy, speed=SPEED, **options)


def fly(search, field, seconds, *, noise=0.0, seed=0, wild=None, stop=math.inf, **faults):
    """Go on for so long, or until the answer is so sure. `wild` replaces readings, by step."""
    probe = VirtualProbe(ProbeSettings(**faults), field(GRID), noise_sd=noise, dwell=1)
    rng, here, arms, end = np.random.default_rng(seed), None, [], search.time + seconds
    while search.time < end and (stop > 1 or search.answer().probability < stop):
        arms.append(search.ask())
        there = GRID[arms[-1]]
        here = there if here is None else here
        leg = math.dist(here, there) / SPEED
        for share in np.linspace(0, 1, 12):
            probe.advance(search.time + share * leg, field(here + share * (there - here)))
        probe.begin()
        probe.advance(search.time + leg + 1, field(there))
        search.tell(arms[-1], (wild or {}).get(search.steps, probe.read(rng)))
        here = there
    return arms


def is_right(search, field):
    return search.best() == field(GRID).argmax()
