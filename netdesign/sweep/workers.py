"""Where a sweep's runs happen: in local processes, or on a Dask cluster. Neither needs a shared disk."""

import multiprocessing
import os
import signal
import tempfile
import threading
from collections.abc import Iterator, Mapping
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from netdesign.api.runs import solve
from netdesign.api.scenario import Scenario
from netdesign.errors import InputError

Files = dict[str, bytes]
Finished = tuple[int, Files | str]  # a task's position, and its result folder or what went wrong


@dataclass(frozen=True)
class Task:
    changes: Mapping[str, Any]
    options: Mapping[str, Any]
    offer: Files | None = None  # another run's result, to start from


def perform(scenario: Scenario, task: Task) -> Files | str:
    try:
        with tempfile.TemporaryDirectory() as start, tempfile.TemporaryDirectory() as folder:
            for name, content in (task.offer or {}).items():
                Path(start, name).write_bytes(content)
            solve(scenario.with_settings(task.changes), start=start if task.offer else None, **task.options).save(
                folder
            )
            return {path.name: path.read_bytes() for path in Path(folder).iterdir()}
    except Exception as error:  # one run must not lose the rest
        return str(error) or type(error).__name__


def _follow_parent() -> None:
    """A worker ends with the sweep, even one that was killed."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def in_processes(scenario: Scenario, tasks: Mapping[int, Task], workers: int) -> Iterator[Finished]:
    lost, others = [], set(multiprocessing.active_children())
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _follow_parent)
    try:
        futures = {pool.submit(perform, scenario, task): position for position, task in tasks.items()}
        for future in as_completed(futures):
            if isinstance(future.exception(), BrokenProcessPool):
                lost.append(futures[future])
            else:
                yield futures[future], future.result()
    except BaseException:
        for process in set(multiprocessing.active_children()) - others:
            process.kill()
        raise
    finally:
        pool.shutdown(cancel_futures=True)
    for position in lost:  # a dead process breaks the whole pool, so find its run by trying each alone
        if len(tasks) > 1:
            yield from in_processes(scenario, {position: tasks[position]}, 1)
        else:
            yield position, "Its process was killed, perhaps for lack of memory."


def on_cluster(scenario: Scenario, tasks: Mapping[int, Task], scheduler: str) -> Iterator[Finished]:
    try:
        import distributed
    except ImportError:
        raise InputError("--scheduler needs Dask: pip install 'netdesign[cluster]'.") from None
    try:
        client = distributed.Client(scheduler, timeout=10, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(f"--scheduler {scheduler}: no Dask scheduler answers there.") from None
    with client:
        # Scattered data would die with its worker. A task's result is computed again.
        shared = client.submit(_same, scenario, pure=False)
        futures = {client.submit(perform, shared, task, pure=False): position for position, task in tasks.items()}
        for future in distributed.as_completed(futures, loop=client.loop):
            try:
                outcome = future.result()
            except Exception as error:  # such as a run that kills every worker it is given to
                outcome = str(error) or type(error).__name__
            yield futures[future], outcome


def _same(scenario: Scenario) -> Scenario:
    return scenario
