"""Trials flown in the closed-loop simulator."""

import json

import numpy as np

from beluga_mab.analysis import motion
from beluga_mab.analysis.sampling import Sampling
from beluga_mab.common.errors import InputError
from beluga_mab.common.kernels import Floats
from beluga_mab.common.records import Phase
from beluga_mab.mission.arguments import load_config
from beluga_mab.mission.config import Config
from beluga_mab.mission.driver import Mission, check_simulable
from beluga_mab.mission.feasibility import check_arms, check_safety
from beluga_mab.mission.inputs import Inputs
from beluga_mab.mission.preflight import check_faults
from beluga_mab.study.problem import DISC_HEIGHT, Draws, Problem
from beluga_mab.study.results import Arrays, score
from beluga_mab.study.trials import Played, play_team

_THE_STUDYS_OWN = ("field", "field_length_scale", "minimise", "out", "resume", "prior", "config")


def configure(problem: Problem, *, seed: int) -> tuple[Config, Floats]:
    """The mission of a trial, and its arms in the tank."""
    cell = problem.cell
    if cell.fly == "replay" and cell.vehicles > 1:
        raise InputError("`fly: replay` is for one vehicle; use `fly: true`")
    if cell.fly is True and (cell.policy.prior == "specific" or not cell.policy.knows_horizon):
        raise InputError("`prior: specific` and `knows_horizon: false` need `fly: replay`")
    own = problem.policy.search_options() | {"sequence": problem.policy.sequence}
    own |= cell.model_dump(include={"steps", "vehicles", "allocation", "dwell"}) | {"seed": seed}
    for name in cell.mission:
        if name.partition(".")[0] in (*own, *_THE_STUDYS_OWN, "time_budget", "stop_probability"):
            raise InputError(f"mission: {name} cannot be set here; the study decides it")
    given = {"vision": "ideal", **cell.mission, "sensor.noise_sd": cell.noise_sd}
    given |= {"field.minimise": cell.field.minimise, "vehicles": cell.vehicles}
    words = [f"{k}:={v if isinstance(v, str) else json.dumps(v)}" for k, v in given.items()]
    own |= {"policy": "sequence", "options": {}} if cell.fly == "replay" else {}
    config = load_config(words).model_copy(update=own)
    points = np.zeros((len(problem.points), 3))
    points[:, : problem.points.shape[1]] = problem.points
    if cell.layout.shape != "disc":
        points[:, :2] -= (points[:, :2].min(axis=0) + points[:, :2].max(axis=0)) / 2
        points[:, 2] += DISC_HEIGHT - points[:, 2].max()
    check_simulable(config)
    check_faults(config)
    try:
        check_safety(config)
        check_arms(config, points)
    except InputError as error:
        raise InputError(f"the layout cannot be flown in the tank ({error})") from None
    return config, points


def fly_trial(problem: Problem, draws: Draws) -> Arrays:
    """Fly one trial. A mission that ends early counts as staying at its last arm."""
    cell = problem.cell
    config, points = configure(problem, seed=draws.seeds[0])
    sequence = problem.sequence or []
    if cell.fly == "replay":
        sequence = play_team(problem, draws).arms[0].tolist()
    mission = Mission(config, Inputs(points.tolist(), draws.fields[0].tolist(), sequence, []))
    while not mission.ended:
        mission.step()
    log = mission.close()
    sampling = Sampling(log)
    if not (taken := len(sampling.steps)):
        raise InputError(f"a flown trial took no sample: {mission.planner.status.reason}")
    played = Played.blank(1, cell.steps)
    played.arms[0] = np.pad(sampling.sequence, (0, cell.steps - taken), mode="edge")
    played.legs[0, :taken] = sampling.legs()
    played.recommended[0] = sampling.beliefs[-1].best
    played.time[0] = np.ptp(sampling.window)
    tracks = [motion.track(log, vehicle) for vehicle in range(cell.vehicles)]
    flown = sum(motion.odometer(track, *sampling.window)[-1:, 1].sum() for track in tracks)
    return score(played, draws.fields, minimise=cell.field.minimise) | {
        "flown_distance_m": np.array([flown]),
        "completed": np.array([float(mission.planner.status.phase == Phase.COMPLETED)]),
        "first_path": tracks[0][::10, 1:4],
    }
