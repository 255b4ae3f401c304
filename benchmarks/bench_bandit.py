"""One ask and tell, beside Gaussian-process libraries that are set the same task.

A peer gets one averaged observation for each visited arm and fixed hyperparameters, and must choose
the arms that we do. Peers that are not installed are named in the row's note.
"""

import time
import warnings
from importlib.util import find_spec
from statistics import median

import numpy as np
from baselines import NOISE_SD, PRIOR_MEAN, PRIOR_SD, first_best, quantile
from harness import Row, timed
from scipy.spatial.distance import cdist

from beluga_mab import Search
from beluga_mab.bandit.settings import LEARNING_POLICIES
from beluga_mab.common.kernels import EXPONENTIAL, draw_fields
from beluga_mab.field.layouts import box, disc

LENGTH_SCALE = 5.0
PEER_STEPS = 15


def scikit_learn(points):
    from sklearn.gaussian_process import GaussianProcessRegressor
    from sklearn.gaussian_process.kernels import ConstantKernel, Matern

    kernel = ConstantKernel(PRIOR_SD**2, "fixed") * Matern(LENGTH_SCALE, "fixed", nu=0.5)

    def posterior(x, y, noise):
        model = GaussianProcessRegressor(kernel, alpha=noise, optimizer=None).fit(x, y)
        return model.predict(points, return_std=True)

    return posterior


def botorch(points):
    import torch
    from botorch.models import SingleTaskGP
    from gpytorch.kernels import MaternKernel, ScaleKernel
    from gpytorch.means import ZeroMean

    kernel = ScaleKernel(MaternKernel(nu=0.5)).double()
    kernel.base_kernel.lengthscale, kernel.outputscale = LENGTH_SCALE, PRIOR_SD**2
    grid = torch.tensor(points)

    def posterior(x, y, noise):
        x, y, noise = torch.tensor(x), torch.tensor(y[:, None]), torch.tensor(noise[:, None])
        options = {"covar_module": kernel, "mean_module": ZeroMean(), "outcome_transform": None}
        with torch.no_grad():
            belief = SingleTaskGP(x, y, noise, **options).eval().posterior(grid)
            return belief.mean.numpy().ravel(), belief.variance.sqrt().numpy().ravel()

    return posterior


def gpcam(points):
    from gpcam import GPOptimizer

    model = GPOptimizer(
        init_hyperparameters=np.array([PRIOR_SD**2, LENGTH_SCALE]),
        kernel_function=lambda a, b, theta: theta[0] * np.exp(-cdist(a, b) / theta[1]),
        prior_mean_function=lambda x, theta: np.zeros(len(x)),
    )

    def posterior(x, y, noise):
        model.tell(x, y, noise_variances=noise, append=False)
        variance = model.posterior_covariance(points, variance_only=True)["v(x)"]
        return model.posterior_mean(points)["m(x)"], np.sqrt(variance)

    return posterior


PEERS = {
    "scikit-learn": ("sklearn", scikit_learn),
    "BoTorch": ("botorch", botorch),
    "gpCAM": ("gpcam", gpcam),
}


class Session:
    """A search that has already sampled `distinct` arms of a random field."""

    def __init__(self, points, policy, distinct):
        self.rng = np.random.default_rng(len(points))
        self.field = 75 + 25 * draw_fields(points, EXPONENTIAL, LENGTH_SCALE, self.rng, 1)[0]
        self.search = Search(
            points,
            policy=policy,
            noise_sd=NOISE_SD,
            prior_mean=PRIOR_MEAN,
            prior_sd=PRIOR_SD,
            length_scale=None if policy in LEARNING_POLICIES else LENGTH_SCALE,
            horizon=5000,
        )
        self.history = []
        for arm in self.rng.choice(len(points), distinct, replace=False).tolist():
            self.history.append((arm, self.field[arm] + self.rng.normal(0, NOISE_SD)))
            self.search.tell(*self.history[-1])
        self.search.ask()

    def answer(self):
        """The answer after one more reading, since a repeated one would reuse the fit."""
        self.search.tell(*self.history[self.rng.integers(len(self.history))])
        return self.search.answer()

    def seconds_a_step(self, steps):
        """The mean time of an ask and a tell."""
        search, field, history = self.search, self.field.tolist(), self.history
        errors = self.rng.normal(0, NOISE_SD, steps).tolist()
        start = time.perf_counter()
        for error in errors:
            arm = search.ask()
            search.tell(arm, field[arm] + error)
            history.append((arm, field[arm] + error))
        return (time.perf_counter() - start) / steps


def follow(posterior, points, history, start):
    """A peer's median seconds for the steps of `history` from `start`, and how many agree."""
    count, total = np.zeros((2, len(points)))
    seconds, agreed = [], 0
    for step, (arm, reward) in enumerate(history[: start + PEER_STEPS]):
        if step >= start:
            began, seen = time.perf_counter(), np.flatnonzero(count)
            averages, noise = total[seen] / count[seen] - PRIOR_MEAN, NOISE_SD**2 / count[seen]
            mean, sd = posterior(points[seen], averages, noise)
            agreed += first_best(mean + quantile(step + 1) * sd) == arm
            seconds.append(time.perf_counter() - began)
        count[arm] += 1
        total[arm] += reward
    return median(seconds), agreed


def beside_peers(row, points, history, start):
    """The row with the fastest peer that is installed."""
    times, notes = {}, []
    for name, (module, make) in PEERS.items():
        if not find_spec(module):
            notes.append(f"{name} not installed")
            continue
        with warnings.catch_warnings(action="ignore"):
            times[name], agreed = follow(make(points), points, history, start)
        notes.append(f"{name} {times[name] * 1e3:.2f} ms, same arm in {agreed}/{PEER_STEPS}")
    fastest = min(times, key=times.get, default="")
    return row._replace(peer=fastest, peer_seconds=times.get(fastest), note="; ".join(notes))


def rows():
    sizes = [(disc(2.7, 0.8, [2.0]), 20, 2000), (disc(2.7, 0.1, [2.0]), 200, 40)]
    for points, distinct, steps in sizes:
        size = f"{len(points):,} arms, {distinct} sampled"
        for policy in ("ucl", "adaptive_ucl", "thompson"):
            session = Session(points, policy, distinct)
            row = Row(f"{policy}: ask and tell", "Python", size, session.seconds_a_step(steps))
            yield beside_peers(row, points, session.history, distinct) if policy == "ucl" else row
            if policy == "adaptive_ucl":
                yield Row("adaptive_ucl: tell and answer", "Python", size, timed(session.answer))
        seconds = Session(points, "find", distinct).seconds_a_step(40)
        yield Row("find: ask and tell", "Python", size, seconds)
    points = box([39.9, 24.9], 0.1)
    session = Session(points, "ucl", 500)
    size, note = "100,000 arms, 500 sampled", f"belief {session.search.belief.rows.nbytes >> 20} MB"
    yield Row("ucl: ask and tell", "Python", size, session.seconds_a_step(10), note=note)
    draw = timed(lambda: draw_fields(points, EXPONENTIAL, 5.0, session.rng, 1), repeat=1)
    yield Row("draw a field", "Python", "100,000 arms", draw)


if __name__ == "__main__":
    print(*rows(), sep="\n")
