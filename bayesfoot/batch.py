"""One piece of work on many matches, in parallel and resumably. It knows no football.

The processes are loky's, as joblib's are, or a Dask cluster's. Both are standard executors.
"""

import logging
import os
import signal
import tempfile
import threading
import warnings
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import closing, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache, partial
from importlib.metadata import version
from importlib.resources import files
from itertools import islice
from logging.handlers import BufferingHandler
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from typing import Any, NamedTuple

import loky
import pandas as pd
from rich import progress
from rich.console import Console

from bayesfoot.errors import InputError
from bayesfoot.scratch import Messages, fingerprint, open_scratch
from bayesfoot.text import counted, printable

log = logging.getLogger(__name__)

# How many threads the work may use: a worker has only its share of the cores.
THREADS = ContextVar("threads", default=os.cpu_count() or 1)
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_DIED = "Its worker died, perhaps for lack of memory. Try fewer workers."


@dataclass(frozen=True)
class Match[T]:
    """`pack()` runs in the caller's process when the match's turn comes. The function that it
    returns is sent to a worker, and loads the match there.
    """

    name: str
    pack: Callable[[], Callable[[], T]]

    def load(self) -> T:
        return self.pack()()

    def then[U](self, change: Callable[[T], U]) -> "Match[U]":
        """The same match, which the worker changes as it loads it."""
        return Match(self.name, lambda: partial(_changed, self.pack(), change))


@dataclass(frozen=True)
class Season:
    """Where and how a function works through many matches. Pass it as `season`.

    Parameters
    ----------
    scheduler
        The address of a Dask scheduler, to work on its cluster.
    workers
        How many cores to use here; all by default. Each holds one match in memory.
    scratch
        Where finished matches wait until the run ends; your cache folder by default.
    keep_going
        If a match fails, return the others' results. By default it is an `InputError`, once the
        others are done and kept for the next run.

    Attributes
    ----------
    failures
        After a run, the cause of each match that failed, by its name.

    Examples
    --------
    >>> season = passes.Season(workers=1, keep_going=True)
    >>> values = passes.value(passes.example(), season=season)
    >>> season.failures
    {}
    """

    scheduler: str | None = None
    workers: int | None = None
    scratch: str | Path | None = None
    keep_going: bool = False
    failures: dict[str, str] = field(default_factory=dict, init=False)

    def __post_init__(self) -> None:
        if self.workers is not None and self.workers < 1:
            raise InputError(f"There must be at least one worker, not {self.workers}.")
        if self.workers and self.scheduler:
            raise InputError(
                "A cluster has its own workers: give a scheduler or their number.",
                see=["scheduler", "workers"],
            )

    @contextmanager
    def files[T](
        self, matches: Sequence[Match[T]], work: Callable[[T, Path], None], suffix: str
    ) -> Iterator[list[Path]]:
        """Each finished match's file, in the matches' order, as `work(loaded, path)` wrote it.

        The files last as long as the block, which may read them but not edit them. `work` must
        hold all that its result depends on, as a `partial` of a module's function does.
        """
        self.failures.clear()
        recipe, finished = fingerprint(work, _code_version()), {}
        recovered: list[str] = []
        cores = self.workers or loky.cpu_count()
        workers = min(cores, len(matches))
        is_here = not self.scheduler and workers <= 1

        def settle(name: str, path: Path | None, outcome: _Outcome) -> None:
            for level, message in outcome.messages:
                log.log(level, message)
            if outcome.fault is None:
                finished[name] = path
            else:
                self.failures[name] = outcome.fault
                if len(matches) > 1:
                    log.error(f"Match {printable(name)} failed. {outcome.fault}")
            advance()

        def unfinished() -> Iterator[_Task]:
            for match in matches:
                try:
                    load = match.pack()
                    path = scratch.own / f"{fingerprint(recipe, match.name, load)}{suffix}"
                except (InputError, OSError) as error:
                    settle(match.name, None, _failed(error))
                    continue
                if (messages := scratch.recover(path.name)) is None:
                    yield _Task(match.name, load, work, path)
                else:
                    recovered.append(match.name)
                    settle(match.name, path, _Outcome(messages))

        if self.scheduler:
            outcomes = _on_cluster(unfinished(), self.scheduler)
        elif is_here:
            outcomes = ((task, task.run(cores)) for task in unfinished())
        else:
            outcomes = _in_processes(unfinished(), workers, cores // workers)
        with open_scratch(self.scratch) as scratch:
            with _progress_bar(len(matches)) as advance, closing(outcomes):
                for task, outcome in outcomes:
                    if outcome.content is not None:
                        task.path.write_bytes(outcome.content)
                    if outcome.fault is None:
                        scratch.keep(task.path.name, outcome.messages)
                    if is_here and log.hasHandlers():  # they were heard as they were logged
                        outcome = outcome._replace(messages=())
                    settle(task.name, task.path, outcome)
            if recovered:
                log.info(f"Took {counted(len(recovered), 'match')} from an earlier run.")
            if self.failures and not finished:
                tally = f"All {len(matches):,} matches failed. " * (len(matches) > 1)
                raise InputError(tally + self.failures[matches[0].name])
            if not self.keep_going:
                self.require_complete()
            yield [done for match in matches if (done := finished.get(match.name))]
            if not self.failures:
                scratch.forget()

    @contextmanager
    def tables[T](
        self, matches: Sequence[Match[T]], work: Callable[[T], pd.DataFrame]
    ) -> Iterator[Iterator[pd.DataFrame]]:
        """Each finished match's table, read one at a time."""
        with self.files(matches, partial(_as_parquet, work), ".parquet") as paths:
            yield map(pd.read_parquet, paths)

    def table[T](
        self, matches: Sequence[Match[T]], work: Callable[[T], pd.DataFrame]
    ) -> pd.DataFrame:
        """The finished matches' tables, joined."""
        with self.tables(matches, work) as tables:
            return pd.concat(tables, ignore_index=True)

    def require_complete(self) -> None:
        """Raises an `InputError` if a match failed."""
        for name, cause in self.failures.items():
            raise InputError(
                f"{counted(len(self.failures), 'match')} failed ({printable(name)}: {cause}) The "
                "others are kept, and won't be computed again."
            )


class _Outcome(NamedTuple):
    messages: Messages = ()
    fault: str | None = None
    content: bytes | None = None  # the result itself, from a worker that can't see the scratch


class _Task(NamedTuple):
    name: str
    load: Callable[[], Any]
    work: Callable[[Any, Path], None]
    path: Path

    def run(self, threads: int) -> _Outcome:
        heard, thread = BufferingHandler(capacity=10**9), threading.get_ident()
        heard.addFilter(lambda record: record.thread == thread)  # Dask runs several at once
        (package := logging.getLogger("bayesfoot")).addHandler(heard)
        usual = THREADS.set(threads)
        try:
            self.work(self.load(), self.path)
            return _Outcome([(record.levelno, record.getMessage()) for record in heard.buffer])
        except Exception as error:
            log.debug("A match failed.", exc_info=True)
            return _failed(error)
        finally:
            THREADS.reset(usual)
            package.removeHandler(heard)

    def run_on_cluster(self, code: str) -> _Outcome:
        if code != _code_version():
            return _Outcome(fault="The worker has another version of bayesfoot or its libraries.")
        logging.getLogger("bayesfoot").setLevel(logging.INFO)
        if os.access(self.path.parent, os.W_OK):
            return self.run(threads=1)
        with tempfile.TemporaryDirectory() as folder:
            outcome = self._replace(path=(nearby := Path(folder) / self.path.name)).run(threads=1)
            return outcome if outcome.fault else outcome._replace(content=nearby.read_bytes())


type _Outcomes = Generator[tuple[_Task, _Outcome]]


def _in_processes(tasks: Iterator[_Task], workers: int, threads: int) -> _Outcomes:
    def pool() -> loky.ProcessPoolExecutor:
        return loky.get_reusable_executor(
            workers, initializer=_start_worker, initargs=_lifeline()[:1], env=_ONE_THREAD
        )

    def submit(task: _Task) -> Future[_Outcome]:
        return pool().submit(task.run, threads)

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
            died = isinstance((future := submit(task)).exception(), BrokenExecutor)
            yield task, _Outcome(fault=_DIED) if died else future.result()
    except BaseException:
        pool().shutdown(kill_workers=True)
        raise


@cache
def _lifeline() -> tuple[Connection, Connection]:
    """A pipe to the workers, which closes when this process ends, however it is killed."""
    return Pipe(duplex=False)


def _start_worker(lifeline: Connection) -> None:
    def end_with_caller() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv_bytes()
        os._exit(1)

    threading.Thread(target=end_with_caller, daemon=True).start()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the caller hears Ctrl-C, and stops its workers
    logging.getLogger("bayesfoot").setLevel(logging.INFO)


def _on_cluster(tasks: Iterator[_Task], address: str) -> _Outcomes:
    try:
        from distributed import Client, KilledWorker

        client = Client(address, timeout=10, set_as_default=False)
    except ImportError as error:
        raise InputError("A scheduler needs Dask: pip install 'bayesfoot[dask]'.") from error
    except (OSError, ValueError) as error:
        raise InputError(f"{address}: no Dask scheduler answers there ({error}).") from error

    def submit(task: _Task) -> Future[_Outcome]:
        return executor.submit(task.run_on_cluster, _code_version())

    with client:
        executor = client.get_executor(pure=False)
        if not client.nthreads():
            log.warning(f"Waiting for a worker to join {address}.")
        for task, future in _as_finished(
            tasks, submit, lambda: sum(client.nthreads().values()) + 1
        ):
            if future.cancelled() or client.status != "running":
                raise InputError(f"{address}: the scheduler was lost. Run again to resume.")
            if isinstance(raised := future.exception(), KilledWorker):
                yield task, _Outcome(fault=_DIED)
            else:
                yield task, _failed(raised) if raised else future.result()


def _as_finished(
    tasks: Iterator[_Task], submit: Callable[[_Task], Future[_Outcome]], room: Callable[[], int]
) -> Iterator[tuple[_Task, Future[_Outcome]]]:
    """Takes tasks only as there is room for them, which is what bounds the memory."""
    running: dict[Future[_Outcome], _Task] = {}
    while True:
        running |= {submit(task): task for task in islice(tasks, max(room() - len(running), 0))}
        if not running:
            return
        # The timeout lets a cluster that has grown be given more.
        for future in wait(running, timeout=5, return_when=FIRST_COMPLETED).done:
            yield running.pop(future), future


@cache
def _code_version() -> str:
    """A digest of the package's source, its models' files and the numerical libraries' versions."""
    package = Path(__file__).parent
    source = sorted(set(package.rglob("*.py")) - set(package.glob("models/*")))  # a wheel's only
    models = sorted(Path(str(files("bayesfoot.models"))).glob("*.toml"))
    libraries = [version(name) for name in ("kloppy", "numba", "numpy", "pandas", "scipy")]
    return fingerprint([path.read_text(encoding="utf-8") for path in source + models], libraries)


@contextmanager
def _progress_bar(total: int) -> Iterator[Callable[[], None]]:
    """A bar on a terminal. A log file gets a line for each tenth."""
    console = Console(stderr=True)
    is_drawn = total > 1 and (console.is_terminal or console.is_jupyter)
    columns = (progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeRemainingColumn())
    with progress.Progress("Matches", *columns, console=console, disable=not is_drawn) as bar:
        task = bar.add_task("", total=total)

        def advance() -> None:
            bar.advance(task)
            done = int(bar.tasks[0].completed)
            if total > 1 and not is_drawn and 10 * done // total > 10 * (done - 1) // total:
                log.info(f"{done:,} of {total:,} matches")

        yield advance


def _failed(error: BaseException) -> _Outcome:
    explains_itself = isinstance(error, InputError)
    return _Outcome(fault=str(error) if explains_itself else f"{type(error).__name__}: {error}")


def _changed[T, U](load: Callable[[], T], change: Callable[[T], U]) -> U:
    return change(load())


def _as_parquet[T](work: Callable[[T], pd.DataFrame], loaded: T, path: Path) -> None:
    work(loaded).to_parquet(path, index=False)
