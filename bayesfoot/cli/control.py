"""The commands about pitch control."""

import logging
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import bayesfoot
from bayesfoot.cli import options
from bayesfoot.cli.options import FIGURE_ENDINGS, Paths, SeasonOptions, result_file
from bayesfoot.cli.printing import draw, show
from bayesfoot.errors import InputError
from bayesfoot.files import plan_results
from bayesfoot.text import counted

log = logging.getLogger(__name__)

Radii = Annotated[tuple[float, ...], Parameter(consume_multiple=(1, None))]
MapFile = Annotated[Path | None, Parameter(validator=result_file("nc"))]
PictureFile = Annotated[Path | None, Parameter(validator=result_file(*FIGURE_ENDINGS, "gif"))]


def control(
    kicks: list[Path] | None = None,
    /,
    *,
    tracking: Paths = None,
    events: Paths = None,
    fit: str = "spearman-2017",
    team: str | None = None,
    player: str | None = None,
    match: str | None = None,
    pass_id: options.PassId = None,
    period: int | None = None,
    start: float | None = None,
    end: float | None = None,
    every: float | None = None,
    cells: tuple[int, int] = (50, 32),
    out: MapFile = None,
    plot: PictureFile = None,
    running: SeasonOptions = SeasonOptions(),
) -> None:
    """Map who controls each part of the pitch, and how sure that is.

    Parameters
    ----------
    kicks
        Files, folders or zips of kick tables: a frame for each pass.
    tracking
        In place of kick tables: every tracked frame, or with --events, a frame for each pass.
    events
        The tracked matches' events.
    fit
        A fit of the `paper` model.
    team
        Whose control. By default the passer's side, or the first team in the tracking.
    player
        One player's control, in place of the team's.
    match
        Only this match.
    pass_id
        Only the pass with this id.
    period
        Only this period of the tracking.
    start
        Seconds into the period: alone, one frame; with --end, a clip.
    end
        Where the clip ends.
    every
        Seconds between the frames that are kept.
    cells
        The grid's columns and rows.
    out
        The netCDF file to write; reports/control.nc unless you ask only for a picture.
    plot
        Draw one pass or frame as PNG, SVG or PDF, or a clip as a GIF.
    """
    from bayesfoot.passing.control.maps import control_matches, write_control

    if not (out or plot):
        plan_results(out := Path("reports/control.nc"))
    sources: dict = {"kicks": kicks or None, "tracking": tracking, "events": events}
    sources |= {"match": match, "pass_id": pass_id}
    view: dict = {"fit": fit, "team": team, "player": player}
    view["clip"] = bayesfoot.Clip(period, start, end, every)
    if plot:
        first, *others = control_matches(**sources)
        if others:
            raise InputError(f"A picture is of one match. Choose one, as in --match {first.name}.")
        if plot.suffix.lower() == ".gif":
            bayesfoot.animate_control(first.load(), plot, **view)
            log.info(f"Wrote {plot}")
        else:
            draw(plot, lambda: bayesfoot.plot_control(first.load(), **view))
    if out:
        with running.season() as season:
            frames = write_control(out, **sources, **view, cells=cells, season=season)
            log.info(f"Wrote {out}, with {counted(frames, 'frame')}")


def goalmouth(
    kicks: list[Path] | None = None,
    /,
    *,
    tracking: Paths = None,
    events: Paths = None,
    moments: Path | None = None,
    radii: Radii = (5, 10, 15, 20, 25),
    fit: str = "spearman-2017",
    interval: options.Interval = 0.9,
    out: options.TableFile = None,
    running: SeasonOptions = SeasonOptions(),
) -> None:
    """Compare the defenders' control near their goal between groups of moments.

    Parameters
    ----------
    kicks
        Files, folders or zips of kick tables. Without --moments, their corners are taken.
    tracking
        In place of kick tables, with --events or --moments.
    events
        Groups the corners by what followed: a goal, another shot, or no shot.
    moments
        A table of `match, group`, and `pass` or else `period, time` and the attacking `team`.
    radii
        Distances from the middle of the goal, in metres.
    fit
        A fit of the `paper` model.
    """
    given: dict = {"tracking": tracking, "moments": moments, "events": events, "radii": radii}
    with running.season() as season:
        table = bayesfoot.goalmouth(kicks or None, fit, **given, interval=interval, season=season)
        show(table, out)
