"""Run cells on all cores or on a Dask cluster, keeping each one as it finishes."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from beluga_mab.bandit.settings import ROUTE_POLICIES
from beluga_mab.common.errors import InputError
from beluga_mab.study.problem import Problem
from beluga_mab.study.results import Arrays, Result, score
from beluga_mab.study.trials import play_compiled, play_team

STEPS_IN_A_PYTHON_TASK = 20_000
STEPS_WORTH_PROCESSES = 50_000
TASKS_AHEAD = 64

# What other work costs, roughly, in steps of a fixed belief in Python.
_FLOWN_STEP, _ANSWER = 500, 200


def run(problems: Sequence[Problem], **options: Any) -> list[Result]:
    """The result of each problem. The options are those of `stream`."""
    return list(stream(problems, **options))


def stream(
    problems: Sequence[Problem],
    *,
    folder: Path | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    advance: Callable[[int], object] = lambda trials: None,
) -> Generator[Result, None, None]:
    """Each result, in order, once it is in. Those in `folder` are read, and new ones put there.

    Compiled trials run in threads and the others in new processes, so a script that calls this
    needs the usual `if __name__ == "__main__"` guard. The results do not depend on either.
    """
    keys = [problem.key() for problem in problems]
    done: dict[str, Result] = {}
    waiting: dict[str, Problem] = {}
    for key, problem in zip(keys, problems, strict=True):
        if key in done or key in waiting:
            advance(problem.cell.trials)
        elif folder and (result := Result.load(problem, folder / f"{key}.npz")):
            done[key] = result
            advance(problem.cell.trials)
        else:
            waiting[key] = problem
    with ExitStack() as stack:
        if scheduler:
            threads, workers = _cluster(stack, scheduler)
            processes = threads
        else:
            workers = workers or _cores()
            threads = processes = ThreadPoolExecutor(workers)
            if _needs_processes(waiting, workers):
                context = multiprocessing.get_context("spawn")
                processes = ProcessPoolExecutor(workers, context, _follow_parent)
            for pool in (threads, processes):
                stack.callback(pool.shutdown, cancel_futures=True)
        tasks = _submit(waiting, threads, processes, workers)
        parts: list[Arrays] = []
        for wanted, problem in zip(keys, problems, strict=True):
            while wanted not in done:
                key, trials, future = next(tasks)
                parts.append(future.result())
                advance(len(trials))
                if trials.stop == waiting[key].cell.trials:
                    done[key], parts = Result.gather(waiting[key], parts), []
                    if folder:
                        done[key].save(folder / f"{key}.npz")
            # Cells that were written differently may share their trials, but not their names.
            yield Result(problem, done[wanted].arrays)


def play(problem: Problem, trials: range) -> Arrays:
    """Play and score some trials of one block."""
    draws = problem.draws(trials.start, trials.stop)
    if problem.cell.fly:
        from beluga_mab.study.flight import fly_trial

        return fly_trial(problem, draws)
    played = (play_compiled if problem.compiled else play_team)(problem, draws)
    return score(played, draws.fields, problem.cell)


def _python_steps(problem: Problem) -> int:
    """The work in one trial that holds Python's lock, and so gains nothing from threads."""
    cell = problem.cell
    answers = _ANSWER * (cell.checkpoints + problem.policy.learns) * cell.answers
    if problem.compiled:
        return answers
    if cell.fly:
        return cell.max_steps * _FLOWN_STEP
    answers_each_step = cell.stop_probability or problem.policy.policy in ROUTE_POLICIES
    return answers + cell.max_steps * (_ANSWER if answers_each_step else 1)


def _submit(
    problems: dict[str, Problem], threads: Executor, processes: Executor, workers: int
) -> Iterator[tuple[str, range, Future[Arrays]]]:
    """The tasks in order, each handed out well before it is yielded."""
    ahead: deque[tuple[str, range, Future[Arrays]]] = deque()
    for key, problem in sorted(problems.items(), key=lambda item: not _python_steps(item[1])):
        pool = processes if _python_steps(problem) else threads
        for trials in _split(problem):
            ahead.append((key, trials, pool.submit(play, problem, trials)))
            if len(ahead) > TASKS_AHEAD * workers:
                yield ahead.popleft()
    while ahead:
        yield ahead.popleft()


def _split(problem: Problem) -> Iterator[range]:
    cell = problem.cell
    size = 1 if cell.fly else max(STEPS_IN_A_PYTHON_TASK // max(_python_steps(problem), 1), 1)
    for block in range(0, cell.trials, problem.block):
        end = min(block + problem.block, cell.trials)
        yield from (range(start, min(start + size, end)) for start in range(block, end, size))


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _needs_processes(problems: dict[str, Problem], workers: int) -> bool:
    steps = sum(problem.cell.trials * _python_steps(problem) for problem in problems.values())
    return workers > 1 and steps > STEPS_WORTH_PROCESSES


def _follow_parent() -> None:
    """Leave Ctrl-C to the parent, and end when it does."""

    def watch() -> None:
        parent = multiprocessing.parent_process()
        assert parent
        parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


def _cluster(stack: ExitStack, address: str) -> tuple[Executor, int]:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask: pip install 'dask[distributed]'") from None
    try:
        client = stack.enter_context(Client(address, timeout=10, set_as_default=False))
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler at {address}: {error}") from None
    return client.get_executor(pure=False), max(sum(client.nthreads().values()), 1)
