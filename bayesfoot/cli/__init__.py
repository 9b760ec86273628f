"""The command line: options and printing. Each command is a few calls of the library.

Commands import the library when they run, so that `--help` answers at once.
"""

import io
import logging
import os
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Annotated

from cyclopts import App, CycloptsError, Parameter, UnusedCliTokensError

from bayesfoot.cli import board, bundle, comparing, control, matchday, passes, possession, report
from bayesfoot.cli.options import Encoding
from bayesfoot.errors import InputError, UnsoundFitError
from bayesfoot.files import command
from bayesfoot.text import printable

BAD_INPUT, UNSOUND_FIT, INTERRUPTED = 2, 3, 130

app = App(
    name="bayesfoot",
    help="Bayesian models of possession and passing in football.",
    default_parameter=Parameter(negative=()),
    exit_on_error=False,
    print_error=False,
    suppress_keyboard_interrupt=False,
    result_action="return_value",
)
app.command(possession.leagues)
app.command(possession.possessions)
app.command(possession.fit)
app.command(possession.form)
app.command(comparing.compare)
app.command(comparing.contrast)
app.command(comparing.standings)
app.command(comparing.simulate)
app.command(comparing.forecast)
app.command(possession.shots)
app.command(passes.app)
app.command(board.board)
app.command(control.control)
app.command(control.goalmouth)
app.command(matchday.match)
app.command(matchday.scout)
app.command(report.report)
app.command(bundle.app)


class _Progress(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        lines = record.getMessage().split("\n  ")  # a message may go on as an indented list
        print(*map(printable, lines), sep="\n  ", file=sys.stderr)


@app.meta.default
def _run(
    *tokens: Annotated[str, Parameter(show=False, allow_leading_hyphen=True)],
    encoding: Encoding = None,
) -> int | None:
    with ExitStack() as context:
        context.enter_context(command())
        if encoding is not None:
            from bayesfoot.data import sources

            context.enter_context(sources.encoding(encoding))
        return app(tokens)


def _misuse(error: CycloptsError) -> str:
    said = " ".join(str(error).splitlines())
    if isinstance(error, UnusedCliTokensError):
        said = (
            f"'{' '.join(error.unused_tokens or ())}' is left over. "
            "Put its option before it, or quotes round a name that has spaces."
        )
    return f"{said} (See {' '.join(['bayesfoot', *(error.command_chain or ())])} --help.)"


def _flags(error: Exception) -> str:
    flags = [f"--{name.replace('_', '-')}" for name in getattr(error, "see", ())]
    return f" (See {', '.join(flags)}.)" if flags else ""


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs one command, and returns its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # an ASCII locale can't print every name
        sys.stdout.reconfigure(errors="backslashreplace")
    log, progress = logging.getLogger("bayesfoot"), _Progress()
    log.setLevel(logging.INFO)
    log.addHandler(progress)
    log.propagate = False
    try:
        status = app.meta(arguments)
        sys.stdout.flush()
        return status or 0
    except BrokenPipeError:  # as in `bayesfoot possessions ... | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except CycloptsError as error:
        log.error(f"error: {_misuse(error)}")
        return BAD_INPUT
    except (InputError, OSError) as error:
        log.error(f"error: {' '.join(str(error).splitlines())}{_flags(error)}")
        return BAD_INPUT
    except UnsoundFitError as error:
        log.error(f"error: {error}{_flags(error)}")
        return UNSOUND_FIT
    except KeyboardInterrupt:
        log.error("Interrupted. No file was left half written.")
        return INTERRUPTED
    finally:
        log.removeHandler(progress)
