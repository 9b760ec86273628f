"""Who does the work: this process, a process on each core, or a Dask cluster.

Each takes tasks only as it has room for them, and yields their outcomes as they finish.
"""

import logging
import signal
import warnings
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from dataclasses import dataclass
from itertools import islice

import loky

from bayesfoot.errors import InputError
from bayesfoot.seasons.fingerprints import code_version
from bayesfoot.seasons.tasks import Outcome, Task, failed

log = logging.getLogger(__name__)

type Outcomes = Generator[tuple[Task, Outcome]]

CONNECTION_SECONDS = 10
_DIED = Outcome(fault="Its worker died, perhaps for lack of memory. Try fewer --workers.")
_DEAF_TO_CTRL_C = (signal.SIGINT, signal.SIG_IGN)  # the caller hears it, and stops its workers
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def in_this_process(tasks: Iterator[Task], threads: int) -> Outcomes:
    for task in tasks:
        try:
            outcome = task.here(threads)
        except Exception as error:
            log.debug("A match failed.", exc_info=True)
            outcome = failed(error)
        yield task, outcome


def in_processes(tasks: Iterator[Task], workers: int, threads: int) -> Outcomes:
    """Unlike multiprocessing's, loky's workers don't run the user's script again as they start."""

    def pool() -> loky.ProcessPoolExecutor:
        return loky.get_reusable_executor(
            workers, initializer=signal.signal, initargs=_DEAF_TO_CTRL_C, env=_ONE_THREAD
        )

    def submit(task: Task) -> Future[Outcome]:
        return pool().submit(task.in_worker, threads)

    # loky renews a worker that has idled or grown, and nothing is lost by that.
    warnings.filterwarnings("ignore", "A worker stopped while some jobs", module="loky")
    suspects = []
    try:
        for task, future in _as_finished(tasks, submit, lambda: workers + 1):
            if isinstance(future.exception(), BrokenExecutor):
                suspects.append(task)
            else:
                yield task, future.result()
        # One death breaks the pool for all who were in it. Alone, only the culprit dies again.
        for task in suspects:
            future = submit(task)
            yield task, _DIED if isinstance(future.exception(), BrokenExecutor) else future.result()
    except BaseException:
        pool().shutdown(kill_workers=True)
        raise


def on_cluster(tasks: Iterator[Task], address: str) -> Outcomes:
    try:
        from distributed import Client, KilledWorker
    except ImportError as error:
        raise InputError("--scheduler needs Dask: pip install 'bayesfoot[dask]'.") from error
    try:
        client = Client(address, timeout=CONNECTION_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"{address}: no Dask scheduler answers there ({error}).") from error

    def room() -> int:
        return sum(client.nthreads().values()) + 1

    def submit(task: Task) -> Future[Outcome]:
        return executor.submit(_Errand(task, code_version()).run)

    with client:
        executor = client.get_executor(pure=False)
        if not client.nthreads():
            log.warning(f"Waiting for a worker to join {address}.")
        for task, future in _as_finished(tasks, submit, room):
            if future.cancelled() or client.status != "running":
                raise InputError(f"{address}: the scheduler was lost. Run again to resume.")
            if (raised := future.exception()) is None:
                yield task, future.result()
            else:
                yield task, _DIED if isinstance(raised, KilledWorker) else failed(raised)


@dataclass(frozen=True)
class _Errand:
    """A task for another machine, whose installation may not be the caller's."""

    task: Task
    code: str

    def run(self) -> Outcome:
        if self.code != code_version():
            return Outcome(fault="The worker has another version of bayesfoot or of its libraries.")
        return self.task.in_worker(threads=1)


def _as_finished(
    tasks: Iterator[Task], submit: Callable[[Task], Future[Outcome]], room: Callable[[], int]
) -> Iterator[tuple[Task, Future[Outcome]]]:
    running: dict[Future[Outcome], Task] = {}
    while True:
        for task in islice(tasks, max(room() - len(running), 0)):
            running[submit(task)] = task
        if not running:
            return
        # The timeout lets a cluster that has grown be given more.
        for future in wait(running, timeout=5, return_when=FIRST_COMPLETED).done:
            yield running.pop(future), future
