"""The recursive belief and the compiled policy that a search's settings call for."""

from collections.abc import Sequence

import numpy as np

from beluga_mab.bandit import checks, policies, routes
from beluga_mab.bandit.assumptions import Assumptions
from beluga_mab.bandit.belief import KalmanBelief
from beluga_mab.bandit.clock import Timing
from beluga_mab.bandit.policies import Policy
from beluga_mab.bandit.priors import fixed_belief, learning_belief
from beluga_mab.bandit.settings import NEEDS, PolicySettings
from beluga_mab.common.errors import InputError
from beluga_mab.common.kernels import KERNELS, Floats, correlation_factor

THOMPSON_WAVES = 512


def make_belief(points: Floats, settings: PolicySettings) -> KalmanBelief:
    """Of `settings.prior_mean`, it matters here only whether there is one."""
    name, kernel = settings.policy, KERNELS.index(settings.kernel or "exponential")
    if settings.learns:
        return learning_belief(points, settings, kernel)
    if missing := [key for key in NEEDS.get(name, ()) if getattr(settings, key) is None]:
        raise InputError(f"{name} needs {', '.join(missing)}; adaptive_ucl can do without")
    if settings.probe_lag or settings.probe_drift:
        raise InputError(
            "probe_lag and probe_drift need a belief that is learnt, such as that of "
            "adaptive_ucl, find or map"
        )
    return fixed_belief(points, settings, kernel)


def make_policy(
    assumptions: Assumptions, timing: Timing, belief: KalmanBelief, sequence: Sequence[int] | None
) -> Policy:
    """Its constants and working space."""
    layout, settings = assumptions.layout, assumptions.settings
    name, route, factor = settings.policy, np.zeros(0, np.int64), np.zeros((0, 0), np.float32)
    if name == "lawnmower":
        route = routes.lawnmower(layout, timing)
    elif name == "sequence":
        route = checks.sequence(sequence, len(layout))
    elif name == "thompson":
        kernel, scale = belief.hypotheses[0][["kernel", "length_scale"]].item()
        rng = np.random.default_rng(0)
        exact = correlation_factor(layout.places, kernel, scale, rng, waves=THOMPSON_WAVES)
        factor = np.ascontiguousarray(exact, np.float32)
    return Policy(
        policies.CODES.get(name, policies.OTHER),
        settings.exploration * (assumptions.outlook.boldness if name == "adaptive_ucl" else 1.0),
        settings.travel_weight / layout.longest_side,
        *routes.turns_by_arm(route, len(layout)),
        factor,
        score=np.zeros(len(belief.visits)),
        variance=np.zeros(len(belief.visits)),
        work=np.zeros(len(belief.visits)),
    )
