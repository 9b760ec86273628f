"""The defenders' control near their goal, compared between groups of moments (Table 3)."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from bayesfoot.batch import Season
from bayesfoot.data.events.reading import EventSources, read_events
from bayesfoot.data.finding.search import table_files
from bayesfoot.data.kicks.reading import Kicks, KickSources, outcomes
from bayesfoot.data.notices import tell
from bayesfoot.data.tables.columns import Column
from bayesfoot.data.tables.reading import read_table
from bayesfoot.data.tracking.match import Tracking
from bayesfoot.data.tracking.reading import TrackingSources
from bayesfoot.errors import InputError
from bayesfoot.inference.fits import FitSource
from bayesfoot.inference.intervals import DEFAULT_INTERVAL, estimate, tails
from bayesfoot.passing.control.frames import Clip, Frames, Whose, as_source
from bayesfoot.passing.control.maps import ControlModel, control_matches
from bayesfoot.passing.fits import PUBLISHED_FIT
from bayesfoot.text import counted

RADII = (5.0, 10.0, 15.0, 20.0, 25.0)
CORNER_REACH = 2.5  # m from the flag, for a table that doesn't give the type of its passes
AFTER_CORNER = 10.0  # s in which a shot is put down to the corner
RESAMPLES, FEWEST_MOMENTS = 2000, 5
COLUMNS = (
    Column("match", "text", required=True),
    Column("group", "text", required=True),
    Column("pass", "text"),
    Column("period", "number"),
    Column("time", "number"),
    Column("team", "text"),
)


def read_moments(source: str | Path | pd.DataFrame) -> pd.DataFrame:
    """Read `match, group`, and `pass` for kick tables or `period, time, team` for tracking."""
    tables = [read_table(file, COLUMNS) for file in table_files(source, COLUMNS)]
    for table in tables:
        rows = table.rows
        is_placed = rows["pass"].notna() | rows[["period", "time", "team"]].notna().all(axis=1)
        if len(vague := rows.index[~is_placed | rows[["match", "group"]].isna().any(axis=1)]):
            needs = "a moment needs a match, a group, and a pass or else a period, time and team"
            raise table.error(vague[0], needs)
    moments = pd.concat([table.rows for table in tables], ignore_index=True)
    return moments.astype({c.name: "str" for c in COLUMNS if c.kind == "text"}).drop_duplicates()


def corners(kicks: Kicks, events: pd.DataFrame | None = None) -> pd.DataFrame:
    """Return the corners, grouped by the shots that followed in `events`, or by their outcome."""
    passes = kicks.passes.assign(group=outcomes(kicks).fillna("all"))
    along = passes["pitch_length"] / 2 - passes["x"]
    across = passes["pitch_width"] / 2 - passes["y"].abs()
    is_at_flag = passes["type"].isna() & (np.hypot(along, across) < CORNER_REACH)
    found = passes.loc[passes["type"].eq("corner") | is_at_flag, ["match", "pass", "group"]]
    if events is not None:
        found["group"] = [_sequel(events, match, name) for match, name, _ in found.to_numpy()]
    return found


def _sequel(events: pd.DataFrame, match: str, corner_id: str) -> str:
    own = events[events["match"] == match]
    corner = own[own["event"] == corner_id]
    if corner.empty:
        raise InputError(f"The events of match {match} have no corner with the id {corner_id}.")
    period, time, team = corner.iloc[0][["period", "time", "team"]]
    soon = own[(own["period"] == period) & own["time"].between(time, time + AFTER_CORNER)]
    shots = soon[(soon["type"] == "shot") & (soon["team"] == team)]
    return "goal" if shots["goal"].any() else "shot, no goal" if len(shots) else "no shot"


def goalmouth(
    source: KickSources | Tracking | None = None,
    fit: FitSource = PUBLISHED_FIT,
    *,
    tracking: TrackingSources | None = None,
    moments: str | Path | pd.DataFrame | None = None,
    events: EventSources | None = None,
    radii: Sequence[float] = RADII,
    interval: float = DEFAULT_INTERVAL,
    season: Season | None = None,
) -> pd.DataFrame:
    """Compares the defenders' control near their goal between groups of moments (Table 3).

    Parameters
    ----------
    source
        Kick tables, or a `Tracking`. Without `moments`, the kick tables' corners are taken.
    fit
        A fit of the `paper` model, its path, or a bundled one's name.
    tracking
        In place of `source`, files of tracking. With `events`, their passes are extracted first.
    moments
        A table of `match, group`, and `pass` or else `period, time` and the attacking `team`.
    events
        Groups the corners by what followed: a goal, another shot, or no shot.
    radii
        Distances from the middle of the goal, in metres.
    interval
        The probability that each interval holds.
    season
        Where to compute the matches; on all this machine's cores by default.

    Returns
    -------
    pandas.DataFrame
        `radius, group, moments, control`, and the `difference` from the largest group, with
        intervals.
    """
    tails(interval)
    if not radii or not all(0 < radius <= 60 for radius in radii):
        raise InputError("Each radius must be above 0 and at most 60 m.")
    listed = None if moments is None else read_moments(moments)
    logged = None if events is None else read_events(events)
    if isinstance(source, Tracking):
        matches = control_matches(tracking=source)
    else:
        matches = control_matches(source, tracking, None if tracking is None else logged)
    work = partial(near_goal, ControlModel.of(fit), radii, listed, logged)
    return compare_groups((season or Season()).table(matches, work), interval)


def near_goal(
    model: ControlModel,
    radii: Sequence[float],
    moments: pd.DataFrame | None,
    events: pd.DataFrame | None,
    source: Kicks | Tracking,
) -> pd.DataFrame:
    """Return the defenders' mean control, by `group` and `radius`, with a row for each moment.

    The other columns are the model's sets of parameters. They are missing if any of the half disc
    has no value, since the rest would be no fair sample.
    """
    rows = []
    for group, frame in _frames(as_source(source), moments, events):
        (length, width), defenders = frame.pitch[0], replace(frame, counted=~frame.in_team)
        for radius in radii:
            spots = _half_disc(radius) + np.array([length / 2, 0])
            spots = spots[abs(spots[:, 1]) <= width / 2] * frame.labels["direction"].item()
            rows.append((group, radius, *model.at(defenders, spots)[0].mean(axis=1)))
    return pd.DataFrame(rows, columns=["group", "radius", *map(str, range(len(model.sigma)))])


def _frames(
    source: Kicks | Tracking, moments: pd.DataFrame | None, events: pd.DataFrame | None
) -> list[tuple[str, Frames]]:
    """Return each moment's group and frame, with the attacking side as the team."""
    if isinstance(source, Tracking):
        if moments is None or moments[["period", "time", "team"]].isna().any(axis=None):
            raise InputError("Tracking needs moments with a `period`, `time` and attacking `team`.")
        own = moments.loc[moments["match"] == source.match, ["group", "period", "time", "team"]]
        return [
            (group, Frames.of_tracking(source, Clip(period, time).rows(source), Whose(team)))
            for group, period, time, team in own.to_numpy()
        ]
    passes = source.passes[["match", "pass"]].reset_index(names="row")
    moments = corners(source, events) if moments is None else moments
    own = moments[moments["match"].isin(passes["match"])].merge(passes, how="left")
    if len(missing := own[own["row"].isna()]):
        match, name = missing.iloc[0][["match", "pass"]]
        raise InputError(f"{source.source}: match {match} has no usable pass {name}.")
    return [
        (group, Frames.of_kicks(source.take([row]), Whose()))
        for group, row in zip(own["group"], own["row"], strict=True)
    ]


def _half_disc(radius: float, count: int = 256) -> np.ndarray:
    """Return points of equal area, in a sunflower's pattern, in front of a goal at the origin."""
    turn = np.arange(count) + 0.5
    angle = np.pi * (0.5 + (turn * (np.sqrt(5) - 1) / 2) % 1)
    return radius * np.sqrt(turn / count)[:, None] * np.column_stack([np.cos(angle), np.sin(angle)])


def compare_groups(controls: pd.DataFrame, interval: float = DEFAULT_INTERVAL) -> pd.DataFrame:
    """Return each group's mean `control`, and its `difference` from the largest group's.

    The intervals hold the uncertainty of σ and λ, and a Bayesian bootstrap of the moments. A group
    with fewer than `FEWEST_MOMENTS` has none, since the bootstrap of so few would look too sure.
    """
    if controls.empty:
        raise InputError("No corner, or none of the moments, was found. Give a table of moments.")
    total = counted(len(controls) // controls["radius"].nunique(), "moment")
    if (lacks := controls["0"].isna()).all():
        fault = "none has enough of both sides tracked to tell who controls the goalmouth"
        raise InputError(f"Of {total}, {fault}.")
    if lacks.any():
        counts = controls[lacks].groupby("radius").size()
        listed = ", ".join(f"{count:,} at {radius:g} m" for radius, count in counts.items())
        tell(f"Of {total}, left out {listed}: too few players are tracked.")
    rng, sizes, rows = np.random.default_rng(0), controls["group"][~lacks].value_counts(), []
    sets, largest = rng.integers(controls.shape[1] - 2, size=RESAMPLES), {}
    by_size = controls[~lacks].set_index("group").loc[sizes.index]
    ordered = by_size.sort_values("radius", kind="stable")
    for (radius, group), own in ordered.groupby(["radius", "group"], sort=False):
        values = own.drop(columns="radius").to_numpy(float).T
        draws = (rng.dirichlet(np.ones(len(own)), RESAMPLES) * values[sets]).sum(axis=1)
        draws *= 1 if len(own) >= FEWEST_MOMENTS else np.nan
        row = {"radius": radius, "group": group, "moments": len(own)}
        row |= estimate("control", draws, interval) | {"control": values.mean()}
        if group == sizes.index[0]:
            largest[radius] = values.mean(), draws
        elif radius in largest:
            mean, others = largest[radius]
            row |= estimate("difference", draws - others, interval)
            row["difference"] = values.mean() - mean
        rows.append(row)
    return pd.DataFrame(rows)
