"""Running one piece of work on every match, so that no finished match is lost."""

import json
import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import loky
import pandas as pd
from rich import progress
from rich.console import Console

from bayesfoot.errors import InputError
from bayesfoot.seasons import crews
from bayesfoot.seasons.fingerprints import code_version, fingerprint
from bayesfoot.seasons.matches import Match
from bayesfoot.seasons.scratch import Scratch, open_scratch
from bayesfoot.seasons.tasks import Message, Outcome, Task, failed
from bayesfoot.text import counted, printable

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Season:
    """How to work through matches: on `workers` cores (all, by default), or on a Dask cluster.

    A match that fails is an InputError once the others are done. With `keep_going`, the others'
    results are returned instead, and `failures` has each failed match's cause.
    """

    scheduler: str | None = None
    workers: int | None = None
    scratch: Path | None = None
    keep_going: bool = False
    failures: dict[str, str] = field(default_factory=dict, init=False)

    def __post_init__(self) -> None:
        if self.workers is not None and self.workers < 1:
            raise InputError(f"There must be at least one worker, not {self.workers}.")
        if self.workers and self.scheduler:
            raise InputError("A cluster has its own workers: give --scheduler or --workers.")

    @contextmanager
    def files[T](
        self, matches: Sequence[Match[T]], work: Callable[[T, Path], None], suffix: str
    ) -> Iterator[dict[str, Path]]:
        """Each finished match's file, in the matches' order, as `work(loaded, path)` wrote it.

        The files last as long as the block, which may read or move them, but not edit them. `work`
        must hold all that its result depends on, as a `partial` of a module's function does.
        """
        self.failures.clear()
        with open_scratch(self.scratch) as scratch:
            with _progress_bar(len(matches)) as advance:
                run = _Run(scratch, len(matches), advance, self.failures)
                tasks = run.unfinished(matches, work, suffix)
                crew, is_heard = self._crew(tasks, len(matches))
                with closing(crew):
                    for task, outcome in crew:
                        run.record(task, outcome, is_heard)
            if run.recovered:
                log.info(f"Took {counted(run.recovered, 'match')} from an earlier run.")
            if self.failures and not run.finished:
                raise InputError(_all_failed(matches, self.failures))
            if not self.keep_going:
                self.require_complete()
            yield {m.name: run.finished[m.name] for m in matches if m.name in run.finished}
            if not self.failures:
                scratch.forget()

    @contextmanager
    def tables[T](
        self, matches: Sequence[Match[T]], work: Callable[[T], pd.DataFrame]
    ) -> Iterator[Iterator[pd.DataFrame]]:
        """Each finished match's table, read one at a time."""
        with self.files(matches, partial(_as_parquet, work), ".parquet") as paths:
            yield map(pd.read_parquet, paths.values())

    def table[T](
        self, matches: Sequence[Match[T]], work: Callable[[T], pd.DataFrame]
    ) -> pd.DataFrame:
        with self.tables(matches, work) as tables:
            return pd.concat(tables, ignore_index=True)

    def require_complete(self) -> None:
        if self.failures:
            name, cause = next(iter(self.failures.items()))
            raise InputError(
                f"{counted(len(self.failures), 'match')} failed ({printable(name)}: {cause}) The "
                "others are kept, and won't be computed again."
            )

    def _crew(self, tasks: Iterator[Task], matches: int) -> tuple[crews.Outcomes, bool]:
        """The outcomes, and whether their messages have been heard already."""
        if self.scheduler:
            return crews.on_cluster(tasks, self.scheduler), False
        cores = self.workers or loky.cpu_count()
        if (workers := min(cores, matches)) <= 1:
            return crews.in_this_process(tasks, cores), log.hasHandlers()
        return crews.in_processes(tasks, workers, cores // workers), False


@dataclass
class _Run:
    """The account of one run. A match leaves its result, and beside it what it logged."""

    scratch: Scratch
    total: int
    advance: Callable[[], None]
    failures: dict[str, str]
    finished: dict[str, Path] = field(default_factory=dict)
    recovered: int = 0
    _names: dict[Path, str] = field(default_factory=dict)

    def unfinished[T](
        self, matches: Sequence[Match[T]], work: Callable[[T, Path], None], suffix: str
    ) -> Iterator[Task]:
        recipe = fingerprint(work, code_version())
        for match in matches:
            try:
                load = match.pack()
                path = self.scratch.own / f"{fingerprint(recipe, match.name, load)}{suffix}"
            except (InputError, OSError) as error:
                self._fail(match.name, str(failed(error).fault))
                continue
            if self.scratch.recover(path.name, _log_of(path).name):
                self.recovered += 1
                self._finish(match.name, path, json.loads(_log_of(path).read_bytes()))
            else:
                self._names[path] = match.name
                yield Task(work, load, path)

    def record(self, task: Task, outcome: Outcome, is_heard: bool) -> None:
        name, path = self._names[task.path], task.path
        if outcome.fault is not None:
            self._fail(name, outcome.fault)
            return
        if outcome.content is not None:
            path.write_bytes(outcome.content)
        _log_of(path).write_text(json.dumps(outcome.messages))
        self.scratch.keep(path.name, _log_of(path).name)
        self._finish(name, path, () if is_heard else outcome.messages)

    def _finish(self, name: str, path: Path, messages: Sequence[Message]) -> None:
        for level, message in messages:
            log.log(level, message)
        self.finished[name] = path
        self.advance()

    def _fail(self, name: str, cause: str) -> None:
        self.failures[name] = cause
        if self.total > 1:
            log.error(f"Match {printable(name)} failed. {cause}")
        self.advance()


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


def _all_failed[T](matches: Sequence[Match[T]], failures: dict[str, str]) -> str:
    first = failures[matches[0].name]
    return first if len(matches) == 1 else f"All {len(matches):,} matches failed. {first}"


def _log_of(result: Path) -> Path:
    return result.with_suffix(".log")


def _as_parquet[T](work: Callable[[T], pd.DataFrame], loaded: T, path: Path) -> None:
    work(loaded).to_parquet(path, index=False)
