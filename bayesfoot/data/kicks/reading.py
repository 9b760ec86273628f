"""Passes at the moment of the kick: the ball's launch, and where everybody is heading."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from bayesfoot.data import limits
from bayesfoot.data.kicks.columns import BALL_DEFAULTS, COLUMNS, KEY, OF_BALL, OF_PLAYERS
from bayesfoot.data.kicks.copies import (
    copied_matches,
    each_pass_once,
    scenes_in,
    without_pasted_copies,
    without_renumbered_copies,
)
from bayesfoot.data.kicks.faults import pass_place, result_faults, scene_faults, unreadable_results
from bayesfoot.data.kicks.files import kick_files
from bayesfoot.data.kicks.names import Names, roster
from bayesfoot.data.kicks.sense import with_sense
from bayesfoot.data.sources import SourceFile, Sources
from bayesfoot.data.tables.reading import Table, as_text, read_table
from bayesfoot.errors import InputError
from bayesfoot.text import counted, printable

logger = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Kicks:
    """Passes that can be modelled, and a list of those that can't.

    Attributes
    ----------
    passes : DataFrame
        A row per pass: the kick table's columns for the ball, the `passer` and his `team`, and
        `result_fault`, which is set where a cell known only afterwards couldn't be read.
    players : DataFrame
        A row per player per pass, sorted by `kick`, which is the row number in `passes`: `kick,
        role, player, player_id, team, position, x, y, vx, vy, visible, intended, received`.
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
        flags = {column.name: "Int8" for column in COLUMNS if column.kind == "flag"}
        return table[[column.name for column in COLUMNS]].astype(flags)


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
    files: Iterable[SourceFile | pd.DataFrame]
    files = [sources] if isinstance(sources, pd.DataFrame) else kick_files(sources)
    tables, names = [], []
    for file in files:
        tables.append(read_table(file, COLUMNS, keep_faults=True))
        names.append(file.name if isinstance(file, SourceFile) else "a DataFrame")
    if not tables:
        raise InputError("No kick tables were given.")
    if copies := copied_matches(map(scenes_in, tables)):
        tables = [table.keeping(table.rows[~table.rows["match"].isin(copies)]) for table in tables]
        tables = [table for table in tables if len(table.rows)]
    spelling = Names.among(roster(table.rows) for table in tables)
    return kicks_in([spelling.put_right(table) for table in tables], names)


def kicks_in(tables: Sequence[Table], names: Sequence[str]) -> Kicks:
    """The passes in tables that were read with their faults, from files of these names."""
    for table in tables:
        _check_velocities(table)
    tables = [with_sense(_numbered(table)) for table in tables]
    listed = pd.concat(map(_list_passes, tables), keys=range(len(tables)), names=["file", "kick"])
    listed = each_pass_once(listed, tables)
    faulty = listed["reason"].notna()
    _report(listed[faulty], len(listed))
    rows = pd.concat([as_text(table.rows) for table in tables], keys=range(len(tables)))
    passes, players = _split(rows, listed[~faulty])
    unusable = listed.loc[faulty, [*KEY, "reason"]].reset_index(drop=True)
    return Kicks(passes, players, unusable, _described(names))


def outcomes(kicks: Kicks) -> pd.Series:
    """Each pass's `outcome` or, where the table gives none, the one that its receiver implies."""
    roles = (
        kicks.players[kicks.players["received"]].drop_duplicates("kick").set_index("kick")["role"]
    )
    implied = roles.map({"teammate": "complete", "opponent": "intercepted"}).astype("str")
    return kicks.passes["outcome"].fillna(implied)


def with_outcomes(kicks: Kicks, *, needs_receiver: bool = True) -> Kicks:
    """The passes whose result is known, for fitting and scoring, each with its `outcome`.

    The others are logged and join `unusable`. If they are half or more, that is an InputError.
    """
    receivers = kicks.players[kicks.players["received"]]
    reasons = result_faults(kicks.passes, receivers, needs_receiver)
    listed = kicks.passes[KEY].assign(place=kicks.source, reason=reasons).astype("str")
    _refuse_if_half_faulty(listed, "can't be fitted or scored")
    faulty = listed["reason"].notna()
    _report(listed[faulty], len(listed))

    return replace(
        kicks,
        passes=kicks.passes.assign(outcome=outcomes(kicks)),
        unusable=pd.concat(
            [kicks.unusable, listed.loc[faulty, [*KEY, "reason"]]], ignore_index=True
        ),
    ).take(~faulty)


def _check_velocities(table: Table) -> None:
    lacking = [name for name in ("vx", "vy") if table.rows[name].isna().all()]
    if lacking and table.rows["intended"].isna().all():
        raise InputError(
            f"{table.place}: the table lacks the column{'s' * (len(lacking) > 1)} "
            f"`{', '.join(lacking)}`. Only one that says whom each pass is `intended` for needs no "
            "velocities."
        )


def _numbered(table: Table) -> Table:
    """The table with `kick`, the number of each row's pass, and one copy of a pass pasted twice."""
    rows = table.rows
    for name in KEY:
        if len(unnamed := rows.index[rows[name].isna()]):
            raise table.error(unnamed[0], f"`{name}` has no usable value, and every row needs one")
    rows = rows.assign(kick=rows.groupby(KEY, sort=False).ngroup())
    rows = without_renumbered_copies(without_pasted_copies(rows), table.place)
    players = np.bincount(rows["kick"], rows["role"] != "ball")
    match, name = rows.loc[rows["kick"] == players.argmax(), KEY].iloc[0]
    place = pass_place(table.place, match, name)
    limits.check_limit(place, players.max(), limits.PLAYERS_PER_PASS, "players")
    return table.keeping(rows)


def _list_passes(table: Table) -> pd.DataFrame:
    """A row per pass, by `kick`: `match, pass, place, reason, result_fault`."""
    listed = table.rows[["kick", *KEY]].drop_duplicates("kick").set_index("kick")
    listed = listed.assign(
        place=table.place, reason=scene_faults(table), result_fault=unreadable_results(table)
    ).astype("str")
    _refuse_if_half_faulty(listed, "can't be used")
    return listed


def _split(rows: pd.DataFrame, usable: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The usable passes and their players, numbered through all the files."""
    in_file = pd.MultiIndex.from_arrays([rows.index.get_level_values(0), rows["kick"]])
    rows = rows.reset_index(drop=True).assign(kick=usable.index.get_indexer(in_file))
    rows = rows[rows["kick"] >= 0].sort_values("kick", kind="stable")
    is_ball = rows["role"] == "ball"
    players = rows.loc[~is_ball, ["kick", *OF_PLAYERS]].reset_index(drop=True)
    players["received"] = players["received"].fillna(False).astype(bool)
    passers = players[players["role"] == "passer"].reset_index(drop=True)
    passes = rows.loc[is_ball, OF_BALL].reset_index(drop=True).fillna(BALL_DEFAULTS)
    passes = passes.astype({"header": bool}).assign(
        passer=passers["player"], team=passers["team"], result_fault=usable["result_fault"].array
    )
    return passes, players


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
