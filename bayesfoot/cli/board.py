"""The command that opens the board."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from bayesfoot.cli import options
from bayesfoot.errors import InputError


def board(
    kicks: list[Path] | None = None,
    /,
    *,
    match: str | None = None,
    pass_id: options.PassId = None,
    events: options.Paths = None,
    tracking: options.Paths = None,
    provider: options.Provider = None,
    by_shirt: bool = False,
    shirts: Path | None = None,
    fit: options.FitPair = None,
    constants: options.Constants = "epl-2017",
    interval: options.Interval = 0.9,
    position_error: options.PositionError = 1.0,
    port: int = 0,
    browser: Annotated[bool, Parameter(negative="--no-browser")] = True,
) -> None:
    """Open a pitch in the browser, where you move players and watch each pass's chance move.

    Parameters
    ----------
    kicks
        Files, folders or zips of kick tables. Without any, it opens a made-up scene.
    match
        Only the passes of this match.
    pass_id
        The pass to open first.
    events
        In place of kick tables, events to extract them from, as `passes extract` does.
    tracking
        The tracking of those events, unless they have freeze frames.
    by_shirt
        Pair the events' and the tracking's players by shirt number, where their ids differ.
    shirts
        A table of `player, shirt` for a file that has no shirt numbers. Implies --by-shirt.
    port
        The port to listen on. By default, any that is free.
    browser
        Open the page in your browser.
    """
    if (kicks and events) or (tracking and not events):
        raise InputError("Give either kick tables, or --events with any --tracking.")

    from bayesfoot import passes, read_kicks
    from bayesfoot.board.answers import Board
    from bayesfoot.board.server import serve
    from bayesfoot.passing.measures.options import Models
    from bayesfoot.passing.selection import named_passes, one_pass

    pairing: dict = {"events_provider": provider, "by_shirt": by_shirt, "shirts": shirts}
    given = passes.extract(tracking, events, **pairing) if events else kicks or passes.example()
    table, first = named_passes(read_kicks(given), match), 0
    if pass_id is not None:
        one_pass(table, match, pass_id)
        first = int((table.passes["pass"] == pass_id).argmax())
    models = Models.of(fit, constants, position_error, None)
    serve(Board(table, models, interval, first), port, open_browser=browser)
