"""What the board's page is told: a table's passes, and the numbers for any edit of one."""

import io
import re
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any, Literal

import numpy as np
import pandas as pd

from bayesfoot.data.kicks.columns import MOTION
from bayesfoot.data.kicks.reading import Kicks, read_kicks
from bayesfoot.errors import InputError
from bayesfoot.inference.intervals import estimate
from bayesfoot.matchday.clips import clock
from bayesfoot.passing.control.frames import Frames, Whose
from bayesfoot.passing.control.maps import EXTENT, ControlModel
from bayesfoot.passing.fits import posteriors_for
from bayesfoot.passing.hypothetical import edited, paired_with, pieces_of
from bayesfoot.passing.measures.options import Models, RatedOptions, interval_draws, pass_options
from bayesfoot.passing.prediction import paired_draws
from bayesfoot.passing.situations import contenders
from bayesfoot.reporting.tables import as_bytes
from bayesfoot.text import spelling_key

MOST_FOUND, BARS = 12, 50


@dataclass(frozen=True)
class Piece:
    """The ball or a player, as the page has them: a row of `pieces_of` a pass."""

    row: int | None
    role: Literal["ball", "passer", "teammate", "opponent"]
    player: str | None
    x: float
    y: float
    vx: float | None
    vy: float | None


type Pieces = tuple[Piece, ...]


@dataclass(frozen=True, eq=False)
class Board:
    """Some passes and the models that judge them. `first` is the number of the pass to open."""

    kicks: Kicks
    models: Models
    interval: float
    first: int = 0
    _real: dict = field(default_factory=dict, init=False)  # by pass, and who was removed

    @cached_property
    def labels(self) -> pd.DataFrame:
        passes = self.kicks.passes
        clocks = list(map(clock, passes["period"], passes["time"]))
        return passes[["match", "pass", "passer"]].assign(clock=clocks, number=passes.index)

    def scene(self, number: int) -> dict[str, Any]:
        """Returns a real pass: its labels, its pitch and its pieces."""
        kick = self.kicks.take([number])
        pieces = pieces_of(kick).astype({"row": "Int64"})
        pitch = kick.passes.loc[0, ["pitch_length", "pitch_width"]].tolist()
        about = {"passes": len(self.kicks), "interval": self.interval, "pitch": pitch}
        return _records(self.labels.loc[[number]])[0] | about | {"pieces": _records(pieces)}

    def find(self, words: str) -> list[dict[str, Any]]:
        """Returns the passes that fit every word: a clock such as 23:10, a passer or an id."""
        labels, is_found = self.labels, pd.Series(True, self.labels.index)
        for word in words.split():
            start = word + ":" * (":" not in word)
            is_meant = labels["clock"].str.startswith(start) | (labels["pass"] == word)
            if not re.fullmatch(r"[\d+:]+", word) or not is_meant.any():
                key, names = spelling_key(word), labels["passer"].unique()
                is_meant |= labels["passer"].isin([n for n in names if key in spelling_key(n)])
            is_found &= is_meant
        return _records(labels[is_found].head(MOST_FOUND))

    @lru_cache(maxsize=1)  # noqa: B019  # the page asks several things about each scene
    def edited(self, number: int, pieces: Pieces) -> Kicks:
        """Returns a pass with these pieces in place of its own. It has no result."""
        given = pd.DataFrame(map(vars, pieces), columns=list(Piece.__annotations__))
        return edited(self.kicks.take([number]), given.astype(dict.fromkeys(MOTION, float)))

    def options(self, number: int, pieces: Pieces) -> list[dict[str, Any]]:
        """Returns, for each team-mate, the numbers of a pass meant for them, and their change."""
        real_kick, kick = self.kicks.take([number]), self.edited(number, pieces)
        gone = frozenset(real_kick.players.index) - {piece.row for piece in pieces}
        if (number, gone) not in self._real:  # rated once, and not at every drag
            self._real[number, gone] = self._rated(paired_with(real_kick, kick))[1]
        real, (rated, draws) = self._real[number, gone], self._rated(kick)
        rivals = rated.lanes.scenes.opponents.row
        names = [*contenders(kick)["player"], None]  # a row of −1 is out of play
        found = []
        for option, (name, (p, value)) in enumerate(draws.items()):
            winner = rated.winner[option].argmax()
            numbers = estimate("p", p, self.interval) | estimate("value", value, self.interval)
            numbers |= {"p": rated.p[option], "value": rated.value[option]}
            numbers["p_choice"] = rated.p_choice[option]
            numbers["p_winner"] = rated.winner[option, winner] * (1 - rated.p[option])
            if name in real:
                numbers |= estimate("change", p - real[name][0], self.interval)
            shapes = {"shape": p, "real_shape": real[name][0] if name in real else []}
            found.append(
                {key: float(number) for key, number in numbers.items()}
                | {key: np.histogram(x, BARS, (0, 1))[0].tolist() for key, x in shapes.items()}
                | {"player": name, "winner": names[np.append(rivals[option], -1)[winner]]}
                | {"offside": bool(rated.is_offside[option]), "tried": bool(rated.is_tried[option])}
            )
        return found

    def played(self, number: int, pieces: Pieces) -> dict[str, float]:
        """Returns the chance of the pass that was played, and its change, as in `predict`."""
        real, kick, models = self.kicks.take([number]), self.edited(number, pieces), self.models
        if kick.players["intended"].sum() < real.players["intended"].sum() - 0.5:
            return {}  # its target has been removed
        judges = posteriors_for(kick, usual=(models.struck, models.meant))
        before, after = paired_draws(real, kick, judges, models.position_error)
        both = estimate("p", after.complete, self.interval)
        both |= estimate("change", after.complete - before.complete, self.interval)
        return {name: number.item() for name, number in both.items()}

    def control(self, number: int, pieces: Pieces) -> dict[str, Any]:
        """Returns the passing side's pitch control by row and column, in percent; −1 if unknown."""
        frames = Frames.of_kicks(self.edited(number, pieces), Whose())
        cells = ControlModel.of().map(frames)["control"]
        return {"extent": EXTENT, "cells": (100 * cells[0]).fillna(-1).astype(int).data.tolist()}

    def table(self, number: int, pieces: Pieces) -> bytes:
        """Returns the scene as a kick table in CSV."""
        table = (kick := self.edited(number, pieces)).to_table()
        table = table.drop(columns=["received", "duration", "curvature"]).dropna(how="all", axis=1)
        if not np.allclose(read_kicks(table).players["x"], kick.players["x"]):
            raise InputError("It can't be saved while a goalkeeper is in the wrong half.")
        return as_bytes(table, ".csv")

    def picture(self, number: int, pieces: Pieces) -> bytes:
        """Returns the scene and its options as a PNG."""
        from bayesfoot.reporting.figures.options import plot_options
        from bayesfoot.reporting.figures.style import house_style

        kick, image = self.edited(number, pieces), io.BytesIO()
        figure = plot_options(kick, pass_options(kick, self.models, self.interval, search=False))
        with house_style():
            figure.savefig(image, format="png")
        return image.getvalue()

    def _rated(self, kick: Kicks) -> tuple[RatedOptions, dict[str, Any]]:
        """Returns the options, and by name the draws of each one's chance and value."""
        rated = RatedOptions.of(kick, self.models)
        p, value = interval_draws(rated, np.arange(len(rated.lanes)), self.models)
        names = contenders(kick)["player"].to_numpy()[rated.lanes.row]
        return rated, dict(zip(names, zip(p.T, value.T, strict=True), strict=True))


def _records(table: pd.DataFrame) -> list[dict[str, Any]]:
    return table.astype(object).where(table.notna(), None).to_dict("records")
