"""Fits a forest on a table that each Dask worker reads for itself, and the client never holds."""

import copy
import os
import pickle
import threading
import uuid
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Any

from distributed import Client, Future, get_worker, wait, worker_client
from sklearn.base import clone

from . import _core
from ._dask_partitions import PartitionedFrame
from ._forest import Forest, split_tree_indices
from ._input import Job
from ._warnings import raise_warning, warning_handler

#: Each range ranks the table again, and a second one limits the delay that a slow worker causes.
_RANGES_PER_WORKER = 2
#: By default, Dask spills from 0.7 of a worker's memory limit, and pauses the worker from 0.8.
_MEMORY_FRACTION = 0.65


class _Request:
    """An unfitted forest and the arguments of its `fit`. Dask would traverse a dataclass."""

    def __init__(self, forest: Forest, source: str | PartitionedFrame, y: Any, weight: Any) -> None:
        self.token = uuid.uuid4().hex
        self.forest, self.source, self.y, self.weight = forest, source, y, weight


@dataclass
class _WorkerState:
    """One worker's copy of the forest and the table of a request."""

    forest: Forest
    job: Job | None = None
    #: A task uses all of the worker's threads and memory, so only one runs at a time.
    lock: threading.Lock = field(default_factory=threading.Lock)
    is_released: bool = False

    def check_cancellation(self, *_progress: int) -> None:
        if self.is_released:
            raise RuntimeError("the client has cancelled the fit")


#: By request token and worker address, as several workers can share a process.
_states: dict[tuple[str, str], _WorkerState] = {}


def fit_streamed(forest: Forest, source: Any, y: Any, sample_weight: Any, client: Client) -> None:
    """Fits `forest` on `source`, which is a path or a `PartitionedFrame`."""
    forest._discard_model()
    template = clone(forest).set_params(random_state=forest._draw_seed(), verbose=0)
    if not isinstance(source, PartitionedFrame):
        source = os.path.abspath(source)
    request = _Request(template, source, y, sample_weight)
    # Unlike scattered data, the result of a task is recomputed if its worker fails.
    futures: list[Future[Any]] = [client.submit(_get_request, request, pure=False)]
    try:
        address = _grow_parts(client, futures, forest.n_estimators)
        futures.append(_submit_task(client, address, _merge_parts, *futures))
        attributes, warnings = futures[-1].result()
    finally:
        client.cancel(futures)
        client.run(_release_state, request.token, on_error="ignore")
    for warning in warnings:
        raise_warning(warning)
    forest._discard_oob_results()
    forest.__dict__.update(attributes)


def _submit_task(client: Client, address: str, *call: Any) -> Future[Any]:
    return client.submit(*call, workers=[address], allow_other_workers=True, pure=False)


def _grow_parts(client: Client, futures: list[Future[Any]], tree_count: int) -> str:
    """Appends the future of each range of trees to `futures`, which holds that of the request.

    Each worker is given one range at a time. Returns the address of the last one to finish.
    """
    pending = deque(split_tree_indices(tree_count, _RANGES_PER_WORKER * len(client.nthreads())))
    running: dict[Future[Any], str] = {}
    last_address = ""
    while pending or running:
        if not running:
            client.wait_for_workers(1)
        for address in sorted(client.nthreads().keys() - running.values())[: len(pending)]:
            futures.append(_submit_task(client, address, _grow_part, futures[0], pending.popleft()))
            running[futures[-1]] = address
        for future in wait(list(running), return_when="FIRST_COMPLETED").done if running else []:
            last_address = running.pop(future)
            if future.status == "error":
                future.result()
    return last_address


def _get_request(request: _Request) -> _Request:
    return request


def _create_worker_forest(template: Forest, worker: Any) -> Forest:
    """A copy of `template` with the threads, memory and scratch directory of `worker`."""
    forest = clone(template).set_params(n_jobs=worker.state.nthreads)
    if forest.memory_limit is None and (limit := worker.memory_manager.memory_limit):
        forest.memory_limit = int(limit * _MEMORY_FRACTION)
    if forest.temp_dir is None:
        forest.temp_dir = worker.local_directory
    return forest


@contextmanager
def _acquire_table(request: _Request) -> Iterator[tuple[_WorkerState, Job]]:
    """Locks this worker's table, and reads it on first use."""
    worker = get_worker()
    initial_state = _WorkerState(_create_worker_forest(request.forest, worker))
    state = _states.setdefault((request.token, worker.address), initial_state)
    with ExitStack() as stack:
        # This frees the task's thread slot, which the tasks of the partitions need.
        with worker_client() as client:
            stack.enter_context(state.lock)
            state.check_cancellation()
            if (job := state.job) is None:
                source: Any = request.source
                if isinstance(source, PartitionedFrame):
                    source = source.open_stream(client, worker.address, state.check_cancellation)
                job = state.job = state.forest._create_job(source, request.y, request.weight)
        yield state, job


def _grow_part(request: _Request, indices: tuple[int, int]) -> bytes:
    """The pickle of the trees in a range, which is several times smaller than the trees."""
    with _acquire_table(request) as (state, job):
        return pickle.dumps(_core.fit_part(job, indices, None, state.check_cancellation))


def _merge_parts(request: _Request, *parts: bytes) -> tuple[dict[str, Any], list[Warning]]:
    """The fitted attributes of the whole forest, and the warnings of its fit."""
    warnings: list[Warning] = []
    token = warning_handler.set(warnings.append)
    try:
        with _acquire_table(request) as (state, job):
            model = _core.merge(job, [*map(pickle.loads, parts)], None)
            forest = copy.copy(state.forest)._finish_fit(model, job)
    finally:
        warning_handler.reset(token)
    parameters = forest.get_params()
    return {name: value for name, value in vars(forest).items() if name not in parameters}, warnings


def _release_state(token: str, dask_worker: Any) -> None:
    """Frees the table and its scratch files, as soon as any running task has stopped."""
    if state := _states.pop((token, dask_worker.address), None):
        state.is_released, state.job = True, None
