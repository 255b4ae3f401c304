"""A policy of one's own: usually the arm that looks best, and now and then a random one."""

from beluga_mab.bandit.own import Situation


def epsilon_greedy(situation: Situation, epsilon: float = 0.1):
    """Give each arm a score. The search takes the highest that is allowed."""
    rng = situation.rng()
    if rng.random() < epsilon:
        return rng.random(len(situation.mean))
    return situation.mean
