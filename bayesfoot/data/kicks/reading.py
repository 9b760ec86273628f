"""Passes at the moment of the kick: the ball's launch, and where everybody is heading."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from bayesfoot.data import limits
from bayesfoot.data.clean.clock import period_clocks
from bayesfoot.data.clean.copies import copied_matches, each_pass_once, scenes_in
from bayesfoot.data.clean.direction import backward_kicks
from bayesfoot.data.clean.identity import Names, roster
from bayesfoot.data.finding.recognition import KICK_TABLE
from bayesfoot.data.finding.search import table_files
from bayesfoot.data.kicks import faults
from bayesfoot.data.kicks.columns import (
    COLUMNS,
    KEY,
    MOTION,
    MOVED,
    OF_BALL,
    OF_PLAYERS,
    as_kick_table,
)
from bayesfoot.data.kicks.faults import pass_place
from bayesfoot.data.notices import refusal
from bayesfoot.data.sources import SourceFile, Sources
from bayesfoot.data.tables.columns import defaults
from bayesfoot.data.tables.reading import Table, as_text, read_table, stacked
from bayesfoot.errors import InputError
from bayesfoot.text import counted, printable

logger = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Kicks:
    """Passes that can be modelled, and a list of those that can't.

    Attributes
    ----------
    passes : DataFrame
        A row per pass: the kick table's columns for the ball, the `passer` and their `team`, and
        `result_fault`, which is set where a cell known only afterwards couldn't be read.
    players : DataFrame
        A row per player per pass, sorted by `kick`, which is the row number in `passes`: `kick,
        role, player, player_id, team, position, x, y, vx, vy, visible, moved_x, moved_y,
        intended, received`.
    unusable : DataFrame
        `match, pass, reason`.
    source : str
        The files' names, without their folders.
    """

    passes: pd.DataFrame
    players: pd.DataFrame
    unusable: pd.DataFrame
    source: str

    def __len__(self) -> int:
        return len(self.passes)

    def __repr__(self) -> str:
        return f"<Kicks: {counted(len(self), 'pass')} from {self.source}>"

    @property
    def are_struck(self) -> bool:
        """Whether the ball and every player have a velocity, as a model of a struck ball needs."""
        return not (self.passes["vx"].hasnans or self.players["vx"].hasnans)

    def take(self, rows: ArrayLike) -> "Kicks":
        """The passes picked by a boolean mask, or by row numbers in the order given."""
        picked = np.asarray(rows)
        kicks = np.arange(len(self))[picked if picked.size else []].reshape(-1)
        all_sizes = np.bincount(self.players["kick"], minlength=len(self))
        starts, sizes = (all_sizes.cumsum() - all_sizes)[kicks], all_sizes[kicks]
        player_rows = np.repeat(starts - (sizes.cumsum() - sizes), sizes) + np.arange(sizes.sum())
        players = self.players.take(player_rows).reset_index(drop=True)
        return replace(
            self,
            passes=self.passes.take(kicks).reset_index(drop=True),
            players=players.assign(kick=np.repeat(np.arange(len(kicks)), sizes)),
        )

    def with_context(self, table: pd.DataFrame) -> pd.DataFrame:
        """Appends `period, time, team, player, x, y` to a table indexed by pass number.

        They say when, by whom and from where each pass was played, so that it needs no join.
        """
        context = self.passes.rename(columns={"passer": "player"})
        names = [
            name for name in ("period", "time", "team", "player", "x", "y") if name not in table
        ]
        return table.join(context[names]).reset_index(drop=True)

    def to_table(self) -> pd.DataFrame:
        """The kick table: each pass's ball, then its players."""
        balls = self.passes[OF_BALL].assign(role="ball", kick=self.passes.index)
        players = self.players.join(self.passes[KEY], on="kick")
        table = pd.concat([balls, players]).sort_values("kick", kind="stable", ignore_index=True)
        return as_kick_table(table)


type KickSources = Sources | pd.DataFrame | Kicks


def read_kicks(sources: KickSources) -> Kicks:
    """Read kick tables, and check each pass. A pass or a match given twice counts once.

    Parameters
    ----------
    sources : path, list of paths, DataFrame or Kicks
        Files, folders or zips. A file in which half or more of the passes are faulty is refused.

    Returns
    -------
    Kicks
        The usable passes and their players, with the faulty ones listed in `unusable`.
    """
    if isinstance(sources, Kicks):
        return sources
    files = list(kick_files(sources))
    if not (tables := [read_table(file, COLUMNS, keep_faults=True) for file in files]):
        raise InputError("No kick tables were given.")
    is_alone = len(tables) == 1 and tables[0].rows["match"].nunique() == 1
    if not is_alone and (copies := copied_matches(map(scenes_in, tables))):
        tables = [table.keeping(table.rows[~table.rows["match"].isin(copies)]) for table in tables]
    rows, unread = _stacked([table for table in tables if len(table.rows)])
    return _kicks(Names.among([roster(rows)]).renamed(rows), unread, [file.name for file in files])


def kick_files(sources: Sources | pd.DataFrame) -> Iterator[SourceFile]:
    advice = "This needs kick tables, which are extracted from tracking or freeze frames."
    return table_files(sources, COLUMNS, KICK_TABLE, advice)


def kicks_in(tables: Sequence[Table], names: Sequence[str]) -> Kicks:
    """The passes in tables that were read with their faults, from files of these names."""
    return _kicks(*_stacked(tables), names)


def outcomes(kicks: Kicks) -> pd.Series:
    """Each pass's `outcome` or, where the table gives none, the one that its receiver implies."""
    receivers = kicks.players[kicks.players["received"]]
    roles = receivers.drop_duplicates("kick").set_index("kick")["role"]
    implied = roles.map({"teammate": "complete", "opponent": "intercepted"}).astype("str")
    return kicks.passes["outcome"].fillna(implied)


def with_outcomes(kicks: Kicks, *, needs_receiver: bool = True) -> Kicks:
    """The passes whose result is known, for fitting and scoring, each with its `outcome`.

    The others are logged and join `unusable`. If they are half or more, that is an InputError.
    """
    receivers = kicks.players[kicks.players["received"]]
    reasons = faults.result_faults(kicks.passes, receivers, needs_receiver)
    listed = kicks.passes[KEY].assign(place=kicks.source, reason=reasons).astype("str")
    _refuse_if_half_faulty(listed, "can't be fitted or scored")
    faulty = listed["reason"].notna()
    _report(listed[faulty], len(listed))

    unusable = pd.concat([kicks.unusable, listed.loc[faulty, [*KEY, "reason"]]], ignore_index=True)
    passes = kicks.passes.assign(outcome=outcomes(kicks))
    return replace(kicks, passes=passes, unusable=unusable).take(~faulty)


def _stacked(tables: Sequence[Table]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """All the rows and unread cells, each with its `file` and `line`, to be checked once."""
    for table in tables:
        is_empty = table.rows[["vx", "vy", "intended"]].isna().all()
        if is_empty["intended"] and (lacks := [name for name in ("vx", "vy") if is_empty[name]]):
            raise refusal(
                table.place,
                f"the table lacks the column{'s' * (len(lacks) > 1)} `{', '.join(lacks)}`. Only "
                "one that says whom each pass is `intended` for needs no velocities",
            )
        for name in KEY:
            table.check(
                table.rows[name].isna(), f"`{name}` has no usable value, and every row needs one"
            )
    file = np.repeat(np.arange(len(tables)), [len(table.rows) for table in tables])
    rows = stacked([table.rows for table in tables]).assign(
        file=file,
        place=pd.Categorical(pd.array([table.place for table in tables], object)).take(file),
        unit=pd.Categorical([table.rows.index.name for table in tables]).take(file),
        line=np.concatenate([table.rows.index for table in tables]),
    )
    unread = pd.concat(dict(enumerate(table.faults for table in tables)), names=["file", "line"])
    return rows, unread.reset_index().astype({"line": int})


def _kicks(rows: pd.DataFrame, unread: pd.DataFrame, names: Sequence[str]) -> Kicks:
    rows = rows.assign(kick=rows.groupby(["file", *KEY], sort=False).ngroup())
    rows = each_pass_once(rows, [column.name for column in COLUMNS if column.name != "pass"])
    rows = rows.assign(kick=pd.factorize(rows["kick"])[0])
    listed = rows.drop_duplicates("kick").set_index("kick")[["file", "place", *KEY]]
    crowds = np.bincount(rows["kick"], rows["role"] != "ball")
    place = pass_place(*listed.iloc[crowds.argmax(), 1:])
    limits.check_limit(place, crowds.max(), limits.PLAYERS_PER_PASS, "players")
    faults.check_exports(rows)
    rows = _put_right(rows, listed)

    whose = rows[["file", "line", "unit", "kick", "role"]]
    unread = unread.merge(whose) if len(unread) else rows[:0].assign(column="")
    listed = listed.assign(reason=faults.scene_faults(rows, unread)).astype({"reason": "str"})
    for _, own in listed.groupby("file"):
        _refuse_if_half_faulty(own, "can't be used")
    is_faulty = listed["reason"].notna()
    _report(listed[is_faulty], len(listed))

    rows = rows[~rows["kick"].isin(listed.index[is_faulty])].sort_values("kick", kind="stable")
    unread_results = (
        rows["kick"].drop_duplicates().map(faults.unreadable_cells(unread, afterwards=True))
    )
    rows["kick"], is_ball = pd.factorize(rows["kick"])[0], rows["role"] == "ball"
    players = as_text(rows.loc[~is_ball, ["kick", *OF_PLAYERS]]).reset_index(drop=True)
    players["received"] = players["received"].fillna(False).astype(bool)
    passers = players[players["role"] == "passer"].reset_index(drop=True)
    passes = as_text(rows.loc[is_ball, OF_BALL]).reset_index(drop=True).fillna(defaults(COLUMNS))
    passes = passes.astype({"header": bool}).assign(
        passer=passers["player"],
        team=passers["team"],
        result_fault=unread_results.astype("str").array,
    )
    unusable = listed.loc[is_faulty, [*KEY, "reason"]].astype("str").reset_index(drop=True)
    return Kicks(passes, players, unusable, _described(names))


def _put_right(rows: pd.DataFrame, listed: pd.DataFrame) -> pd.DataFrame:
    """The rows with every pass played towards +x, and every period timed from its start."""
    is_ball, kick = rows["role"] == "ball", rows["kick"]
    passes = listed.assign(
        period=rows["period"].where(is_ball).groupby(kick).first(),
        team=rows["team"].where(rows["role"] == "passer").groupby(kick).first(),
    )
    if len(backward := backward_kicks(passes, rows[~is_ball])):
        turn, turned = np.where(kick.isin(backward), -1, 1), [*MOTION, *MOVED, "end_x", "end_y"]
        rows = rows.assign(**{name: rows[name] * turn + 0.0 for name in turned})
    timed = rows.loc[is_ball & rows["time"].notna(), ["place", "match", "period", "time", "type"]]
    for place, own in timed.groupby("place"):
        types = pd.Series(np.where(own["type"] == "kick_off", "kick_off", "pass"))
        timed.loc[own.index, "time"] = period_clocks(own, types, place)
    return rows.assign(time=timed["time"])


def _refuse_if_half_faulty(listed: pd.DataFrame, verdict: str) -> None:
    faulty = listed[listed["reason"].notna()]
    if len(faulty) and 2 * len(faulty) >= len(listed):
        tally = f" In all, {len(faulty):,} of {counted(len(listed), 'pass')} {verdict}."
        raise InputError(_lines(faulty.head(1))[0] + (tally if len(listed) > 1 else ""))


def _report(faulty: pd.DataFrame, total: int) -> None:
    if len(faulty):
        tally = f"Left out {len(faulty):,} of {counted(total, 'pass')}:"
        logger.warning("\n  ".join([tally, *_lines(faulty)]))


def _lines(faulty: pd.DataFrame) -> list[str]:
    return [
        f"{pass_place(place, match, name)}: {printable(reason)}."
        for place, match, name, reason in faulty[["place", *KEY, "reason"]].to_numpy()
    ]


def _described(names: Sequence[str]) -> str:
    names = list(dict.fromkeys(names))
    if len(names) <= 3:
        return printable(", ".join(names))
    return printable(f"{names[0]} and {counted(len(names) - 1, 'other file')}")
