"""The commands about pitch control."""

import logging
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from bayesfoot.cli.options import FIGURE_ENDINGS, Interval, Paths, TableFile, result_file
from bayesfoot.cli.seasons import SeasonOptions
from bayesfoot.errors import InputError
from bayesfoot.files import plan_results, replacing
from bayesfoot.text import counted

if TYPE_CHECKING:
    from bayesfoot.seasons.matches import Match

log = logging.getLogger(__name__)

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
    pass_id: Annotated[str | None, Parameter(name="--pass")] = None,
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
        One player's control, in place of his team's.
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
    from bayesfoot.data.tracking.match import Tracking
    from bayesfoot.inference.storage import holds_fit
    from bayesfoot.passing.control.frames import Clip, Whose
    from bayesfoot.passing.control.maps import ControlModel, ControlRequest
    from bayesfoot.seasons.control_maps import control_of_match, read_maps, write_maps

    if not (out or plot):
        plan_results(out := Path("reports/control.nc"))
    if out and holds_fit(out):
        raise InputError(f"{out} holds a fit, which would be lost. Write to another path.")
    clip = Clip(period, start, end, every)
    request = ControlRequest(ControlModel.of(fit), Whose(team, player), clip, cells)
    matches = _matches(kicks, tracking, events, match, pass_id)
    if plot:
        from bayesfoot.cli.printing import draw
        from bayesfoot.reporting.figures.control import animate_control, plot_control

        if len(matches) > 1:
            raise InputError(
                f"A picture is of one match. Choose one, as in --match {matches[0].name}."
            )
        source = matches[0].pack()()
        if plot.suffix.lower() != ".gif":
            draw(plot_control(source, fit, team=team, player=player, clip=clip), plot)
        elif isinstance(source, Tracking):
            animate_control(source, plot, fit, team=team, player=player, clip=clip)
            log.info(f"Wrote {plot}")
        else:
            raise InputError("An animation needs --tracking, without --events.")
    if out is None:
        return

    work = partial(control_of_match, request, len(matches) == 1)
    with running.season() as season, season.files(matches, work, ".nc") as parts:
        with replacing(out) as unfinished:
            if not (frames := write_maps(read_maps(parts.values()), unfinished)):
                raise InputError(f"'{player or team}' plays in none of these matches.")
        log.info(f"Wrote {out}, with {counted(frames, 'frame')}")


def goalmouth(
    kicks: list[Path] | None = None,
    /,
    *,
    tracking: Paths = None,
    events: Paths = None,
    moments: Path | None = None,
    radii: Annotated[tuple[float, ...], Parameter(consume_multiple=(1, None))] = (
        5,
        10,
        15,
        20,
        25,
    ),
    fit: str = "spearman-2017",
    interval: Interval = 0.9,
    out: TableFile = None,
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
    from bayesfoot.cli.printing import show
    from bayesfoot.data.events.reading import read_events
    from bayesfoot.passing.control.goalmouth import compare_groups, near_goal, read_moments
    from bayesfoot.passing.control.maps import ControlModel

    work = partial(
        near_goal,
        model=ControlModel.of(fit),
        radii=radii,
        moments=read_moments(moments) if moments else None,
        events=read_events(events) if events and not moments else None,
    )
    matches = _matches(kicks, tracking, events if tracking else None)
    with running.season() as season:
        show(compare_groups(season.table(matches, work), interval), out)


def _matches(
    kicks: list[Path] | None,
    tracking: list[Path] | None,
    events: list[Path] | None,
    match: str | None = None,
    pass_id: str | None = None,
) -> list["Match[Any]"]:
    from bayesfoot.seasons.control_maps import matches_of

    if bool(kicks) == bool(tracking) or (kicks and events):
        raise InputError("Give either kick tables, or --tracking with or without --events.")
    if pass_id and tracking and not events:
        raise InputError("--pass needs kick tables, or --events beside --tracking.")
    return matches_of(kicks, tracking, events, match, pass_id)
