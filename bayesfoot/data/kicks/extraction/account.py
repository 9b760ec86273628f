"""What became of a match's passes, and how well its two clocks were brought together."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from bayesfoot.data.events.columns import SHEET
from bayesfoot.data.events.score import score_at
from bayesfoot.data.kicks.extraction.touches import REACH
from bayesfoot.data.tracking.match import Tracking
from bayesfoot.text import counted, printable


@dataclass(frozen=True, eq=False)
class Account:
    """What became of a match's logged passes in an extraction.

    Attributes
    ----------
    match : str
    passes : DataFrame
        A row per logged pass: `pass, period, logged_time`, the kick's `time` and `frame`, the
        clock's `offset`, the passer's `distance` from the ball, and the `reason` if it was left
        out. A kept pass also has its number of `players`, how many were `seen` rather than
        estimated, and how many more were on the pitch but are `missing`.
    clocks : DataFrame
        A row per period: the `kicks` logged while the ball and the player were tracked, the share
        in `agreement` with a clear kick, the median `offset` from the events' clock to the
        tracking's with its range `offset_low, offset_high`, and whether it was `synchronised`.
    notes : tuple of str
        Remarks on the whole match.
    """

    match: str
    passes: pd.DataFrame
    clocks: pd.DataFrame
    notes: tuple[str, ...]

    @property
    def kept(self) -> pd.DataFrame:
        return self.passes[self.passes["reason"].isna()]

    @property
    def left_out(self) -> pd.Series:
        """The number of passes for each reason, commonest first."""
        return self.passes["reason"].value_counts()

    @property
    def at_the_ball(self) -> float:
        """The share of kept passes whose passer is within reach of the ball."""
        return float((self.kept["distance"] <= REACH).mean())

    @property
    def typical_correction(self) -> float:
        """The median seconds that a kept pass was moved, beyond its clock's offset."""
        kept = self.kept
        return float((kept["time"] - kept["logged_time"] - kept["offset"]).abs().median())

    def lines(self) -> list[str]:
        lines = tally(self.match, self.passes["reason"])
        for clock in self.clocks.to_dict("records"):
            offset = "offset {offset:+.1f} s (from {offset_low:+.1f} to {offset_high:+.1f})"
            lines.append(
                f"  Period {clock['period']}: "
                f"{offset.format_map(clock) if clock['synchronised'] else 'not synchronised'}; "
                f"{clock['agreement']:.0%} of {counted(clock['kicks'], 'logged kick')} agree."
            )
        if len(self.kept):
            lines.append(
                f"  The passer is within {REACH:g} m of the ball in {self.at_the_ball:.0%} of the "
                f"kept passes, which were moved a further {self.typical_correction:.1f} s (median)."
            )
            lines += self._attendance()
        return [printable(line) for line in lines + [f"  {note}" for note in self.notes]]

    def _attendance(self) -> list[str]:
        players, seen, missing = (self.kept[name] for name in ("players", "seen", "missing"))
        rest = f": {round(seen.mean(), 1):g} seen, and the rest estimated by the provider"
        rest = ", all of them seen" if (seen == players).all() else rest
        lines = [f"  A kept pass has {round(players.mean(), 1):g} players on average{rest}."]
        if len(short := missing[missing > 0]):
            lines.append(
                f"  Players are missing from {len(short):,} of the {len(missing):,} kept "
                f"({round(short.mean(), 1):g} on average), beyond any sendings-off in the events. "
                "The models take them to be off the pitch."
            )
        return lines


def tally(match: str, reasons: pd.Series) -> list[str]:
    """The first lines of an account, from each pass's reason to be left out, if it has one."""
    kept = f"Match {match}: kept {reasons.isna().sum():,} of {counted(len(reasons), 'pass')}."
    return [kept, *(f"  Left out {n:,}: {reason}." for reason, n in reasons.value_counts().items())]


def attendance(
    tracking: Tracking, passes: pd.DataFrame, teams: tuple[str, ...], events: pd.DataFrame
) -> pd.DataFrame:
    """For each pass: the `players` who have a place, those `seen`, and those `missing`.

    `passes` has `match, period, logged_time, frame`. `teams` are the tracked ones, as logged.
    """
    frame = passes["frame"].to_numpy(int)
    present = np.isfinite(tracking.xy[frame]).all(axis=2)
    events = events.assign(player=events["player"].fillna(events["player_id"]), goal=False)
    # However short the log, one who takes no part in it is taken to be booked on the bench.
    takes_part = events["player"].isin(events["player"][~events["type"].isin(SHEET)])
    events = events[takes_part | events["player"].isna()]
    sides = score_at(events, passes.assign(time=passes["logged_time"], team=teams[0]))
    missing = sum(
        (sides[name].to_numpy() - present[:, tracking.side == side].sum(axis=1)).clip(0)
        for side, name in enumerate(("players", "opponent_players"))
    )
    seen = (present & tracking.visible[frame]).sum(axis=1)
    counts = {"players": present.sum(axis=1), "seen": seen, "missing": missing}
    return pd.DataFrame(counts, passes.index, dtype="Int64")
