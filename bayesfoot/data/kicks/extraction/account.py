"""What became of a match's passes, and how well its two clocks were brought together."""

from dataclasses import dataclass

import pandas as pd

from bayesfoot.data.kicks.extraction.touches import REACH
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
        total = counted(len(self.passes), "pass")
        lines = [f"Match {self.match}: kept {len(self.kept):,} of {total}."]
        lines += [f"  Left out {count:,}: {reason}." for reason, count in self.left_out.items()]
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
        mean = f"{round(players.mean(), 1):g}"
        if (seen == players).all():
            lines = [f"  A kept pass has {mean} players on average, all of them seen."]
        else:
            lines = [
                f"  A kept pass has {mean} players on average: {round(seen.mean(), 1):g} seen, "
                "and the rest estimated by the provider."
            ]
        if len(short := missing[missing > 0]):
            lines.append(
                f"  Players are missing from {len(short):,} of the {len(missing):,} kept "
                f"({round(short.mean(), 1):g} on average), beyond any sendings-off in the events. "
                "The models take them to be off the pitch."
            )
        return lines
