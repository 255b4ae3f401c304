"""Trials flown in the closed-loop simulator."""

import json

import numpy as np

from beluga_mab.analysis import motion
from beluga_mab.analysis.sampling import Sampling
from beluga_mab.bandit.answer import Answer
from beluga_mab.common.errors import InputError
from beluga_mab.common.inputs import Inputs
from beluga_mab.common.kernels import Floats
from beluga_mab.common.records import Phase
from beluga_mab.mission.arguments import load_config
from beluga_mab.mission.config import Config
from beluga_mab.mission.driver import Mission, check_simulable
from beluga_mab.mission.preflight import check_faults
from beluga_mab.planning.feasibility import check_arms, check_safety
from beluga_mab.study.marks import checkpoints, moments, steps_taken
from beluga_mab.study.probes import field_anywhere
from beluga_mab.study.problem import DISC_HEIGHT, Draws, Problem
from beluga_mab.study.results import Arrays, score
from beluga_mab.study.settings import Cell
from beluga_mab.study.team_trial import TeamTrial
from beluga_mab.study.trials import Played
from beluga_mab.study.verdict import judge

_THE_STUDYS_OWN = (
    *("field", "field_length_scale", "minimise", "out", "resume", "prior", "config"),
    "world.field_change",
)
_AS_IN_THE_CELL = {"steps", "time_budget", "stop_probability", "vehicles", "allocation", "dwell"}


def configure(problem: Problem, *, seed: int, noise_sd: float = 0.0) -> tuple[Config, Floats]:
    """The mission of a trial, and its arms in the tank."""
    cell = problem.cell
    if cell.fly == "replay" and (cell.vehicles > 1 or cell.stop_probability):
        raise InputError("a team or a stop_probability cannot be replayed; use `fly: true`")
    if cell.fly is True and (cell.policy.prior == "specific" or not cell.policy.knows_horizon):
        raise InputError("`prior: specific` and `knows_horizon: false` need `fly: replay`")
    own = problem.policy.search_options() | {"sequence": problem.policy.sequence}
    own |= cell.model_dump(include=_AS_IN_THE_CELL) | {"seed": seed}
    faults = {f"world.{name}": value for name, value in cell.probe_faults.items()}
    for name in cell.mission:
        if {name, name.partition(".")[0]} & {*own, *faults, *_THE_STUDYS_OWN}:
            raise InputError(f"mission: {name} cannot be set here; the study decides it")
    given = {"vision": "ideal", **cell.mission, **faults, "sensor.noise_sd": noise_sd}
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
    """Fly one trial. Unless it is timed, one that ends early counts as staying at its last arm."""
    cell, mission = problem.cell, _mission(problem, draws)
    while not mission.ended:
        mission.step()
    log = mission.close()
    sampling = Sampling(log)
    if not (sampling.steps or cell.time_budget):
        raise InputError(f"a flown trial took no sample: {mission.planner.status.reason}")
    tracks = [motion.track(log, vehicle) for vehicle in range(cell.vehicles)]
    played = _played(cell, sampling, draws.fields[0])
    window = sampling.window
    if cell.timed and sampling.steps:
        first, last = sampling.steps[0], sampling.steps[-1]
        window = first.stamp - first.flown, last.stamp
        firsts = {sample.vehicle: step for step, sample in [*enumerate(sampling.steps)][::-1]}
        for vehicle, step in firsts.items():
            origin = motion.positions(tracks[vehicle])[0]
            played.legs[0, step] = np.linalg.norm(sampling.places[step] - origin)
    played.time[0] = np.ptp(window)
    flown = motion.travelled(tracks, *window)
    return score(played, draws.fields, cell) | {
        "flown_distance_m": np.array([flown]),
        "completed": np.array([float(mission.planner.status.phase == Phase.COMPLETED)]),
        "first_path": motion.positions(tracks[0])[::10],
    }


def _mission(problem: Problem, draws: Draws) -> Mission:
    config, points = configure(problem, seed=draws.seeds[0], noise_sd=float(draws.noise_sd[0]))
    sequence = problem.sequence or []
    if problem.cell.fly == "replay":
        planned = TeamTrial(problem, draws, 0)
        planned.play()
        sequence = planned.arms or [0]
        config = config.model_copy(update={"steps": len(sequence)})
    inputs = Inputs(points.tolist(), draws.fields[0].tolist(), sequence, [])
    if not config.reads_between_arms:
        return Mission(config, inputs)
    field, axes = field_anywhere(problem, draws, 0), problem.points.shape[1]
    shift = points[0, :axes] - problem.points[0]
    return Mission(config, inputs, field=lambda places: field(places[:, :axes] - shift))


def _played(cell: Cell, sampling: Sampling, field: Floats) -> Played:
    """The samples and answers of a mission, as those of a trial."""
    samples = sampling.steps[: cell.steps]
    taken = len(samples)
    played = Played.blank(cell, 1, steps=max(taken, 1) if cell.timed else None)
    played.taken[0] = steps_taken(cell, np.array([sample.flown for sample in samples]))
    played.recommended[0] = -1
    if taken:
        room = played.arms.shape[1] - taken
        played.arms[0] = np.pad(sampling.sequence[:taken], (0, room), mode="edge")
        played.legs[0, :taken] = sampling.legs()[:taken]
        played.recommended[0] = sampling.beliefs[-1].best
        played.stopped[0] = sampling.beliefs[-1].probability >= (cell.stop_probability or 1)
    for index, steps in enumerate(played.taken[0, np.isin(moments(cell), checkpoints(cell))]):
        answer = _answer(sampling, steps)
        played.verdicts[0, index] = judge(answer, field, minimise=cell.field.minimise)
    return played


def _answer(sampling: Sampling, steps: int) -> Answer | None:
    """What the planner published after so many steps."""
    if not (beliefs := [belief for belief in sampling.maps if 0 < belief.step <= steps]):
        return None
    last = beliefs[-1]
    mean, sd, place = np.array(last.mean), np.array(last.sd), sampling.points[last.best]
    return Answer(last.best, place, last.probability, mean, sd, last.length_scale)
