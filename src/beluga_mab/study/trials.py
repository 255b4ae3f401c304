"""The compiled loop that plays many trials with the belief and policy of a `Search`."""

import math

from beluga_mab.bandit.belief import Belief, Ints, marginals, observe, reset
from beluga_mab.bandit.compiled import compiled
from beluga_mab.bandit.policies import Policy, choose, highest
from beluga_mab.common.kernels import Floats


@compiled
def play(
    belief: Belief,
    policy: Policy,
    scheduled: Floats,
    seeds: Ints,
    fields: Floats,
    priors: Floats,
    noise: Floats,
    work: Floats,
    arms: Ints,
    recommended: Ints,
) -> None:
    """Write the arm of each trial and step, and the arm that each trial ends by recommending.

    `work` has three rows as wide as the belief.
    """
    taken, barred, place = work[0], work[1], work[2]
    for i in range(len(barred)):
        barred[i] = 0.0 if i < belief.arms else math.inf
    for trial in range(len(arms)):
        reset(belief, priors[trial])
        for i in range(belief.arms):
            taken[i] = 0.0
        place[0] = place[1] = place[2] = math.nan
        for step in range(len(scheduled)):
            seed = seeds[trial] + step + 1
            arm = choose(belief, policy, scheduled[step], seed, place, taken, barred)
            observe(belief, arm, fields[trial, arm] + noise[trial, step])
            taken[arm] += 1
            arms[trial, step] = arm
            for axis in range(3):
                place[axis] = belief.points[axis, arm]
        marginals(belief, policy.score, policy.work)
        recommended[trial] = highest(policy.score, barred)
