"""Plain implementations of the thesis's UCL, which the package is timed and tested against."""

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import ndtri

NOISE_SD, PRIOR_MEAN, PRIOR_SD = 30.0, 75.0, 20.0


def quantile(step):
    return ndtri(1 - 1 / (np.sqrt(2 * np.pi * np.e) * step))


def first_best(scores):
    """The lowest index among the scores that equal the highest but for rounding."""
    return np.argmax(scores >= scores.max(axis=-1, keepdims=True) - 1e-10, axis=-1)


def inverting_ucl(points, length_scale, field, noise):
    """One trial by the thesis's equations: the precision matrix is inverted at every step."""
    precision = np.linalg.inv(PRIOR_SD**2 * np.exp(-cdist(points, points) / length_scale))
    information = precision @ np.full(len(points), PRIOR_MEAN)
    arms = []
    for step, error in enumerate(noise, 1):
        covariance = np.linalg.inv(precision)
        arm = first_best(covariance @ information + quantile(step) * np.sqrt(covariance.diagonal()))
        precision[arm, arm] += 1 / NOISE_SD**2
        information[arm] += (field[arm] + error) / NOISE_SD**2
        arms.append(int(arm))
    return arms


def batched_ucl(points, length_scale, fields, noise):
    """Many trials at once in NumPy, by rank-one updates of their covariance matrices."""
    trials = np.arange(len(fields))
    prior = PRIOR_SD**2 * np.exp(-cdist(points, points) / length_scale)
    covariance, mean = np.tile(prior, (len(fields), 1, 1)), np.full(fields.shape, PRIOR_MEAN)
    arms = np.empty(noise.shape, int)
    for step in range(noise.shape[1]):
        sd = np.sqrt(np.einsum("tii->ti", covariance))
        arms[:, step] = arm = first_best(mean + quantile(step + 1) * sd)
        row = covariance[trials, arm]
        gain = row / (row[trials, arm] + NOISE_SD**2)[:, None]
        mean += gain * (fields[trials, arm] + noise[:, step] - mean[trials, arm])[:, None]
        covariance -= np.einsum("ti,tj->tij", gain, row)
    return arms
