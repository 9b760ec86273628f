"""One match's work, as a worker does it."""

import logging
import os
import tempfile
import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from bayesfoot.errors import InputError
from bayesfoot.files import atomically
from bayesfoot.passing.models.struck.posterior import THREADS

type Message = tuple[int, str]


@dataclass(frozen=True)
class Outcome:
    """`content` is the result itself, from a worker that can't see where it belongs."""

    messages: tuple[Message, ...] = ()
    fault: str | None = None
    content: bytes | None = None


@dataclass(frozen=True)
class Task:
    work: Callable[[Any, Path], None]
    load: Callable[[], Any]
    path: Path

    def here(self, threads: int) -> Outcome:
        log, listener = logging.getLogger("bayesfoot"), _Listener()
        log.addHandler(listener)
        usual = THREADS.set(threads)
        try:
            with atomically(self.path) as unfinished:
                self.work(self.load(), unfinished)
        finally:
            THREADS.reset(usual)
            log.removeHandler(listener)
        return Outcome(tuple(listener.messages))

    def in_worker(self, threads: int) -> Outcome:
        logging.getLogger("bayesfoot").setLevel(logging.INFO)
        try:
            if os.access(self.path.parent, os.W_OK):
                return self.here(threads)
            with tempfile.TemporaryDirectory() as folder:
                nearby = replace(self, path=Path(folder) / self.path.name)
                return replace(nearby.here(threads), content=nearby.path.read_bytes())
        except Exception as error:
            return failed(error)


def failed(error: BaseException) -> Outcome:
    explains_itself = isinstance(error, InputError)
    return Outcome(fault=str(error) if explains_itself else f"{type(error).__name__}: {error}")


class _Listener(logging.Handler):
    """Hears only its own thread, since a cluster's worker may have several matches in hand."""

    def __init__(self) -> None:
        super().__init__()
        self.messages: list[Message] = []
        self._thread = threading.get_ident()

    def emit(self, record: logging.LogRecord) -> None:
        if record.thread == self._thread:
            self.messages.append((record.levelno, record.getMessage()))
