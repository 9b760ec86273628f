"""All that a match's kick table adds to its review."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from bayesfoot.data.kicks.columns import KEY
from bayesfoot.data.kicks.reading import Kicks
from bayesfoot.matchday import receiving
from bayesfoot.matchday.choices import pass_ledger
from bayesfoot.matchday.findings import Question
from bayesfoot.matchday.sources import Fits
from bayesfoot.matchday.space import Space
from bayesfoot.passing.measures.efficiency import tally_receptions
from bayesfoot.passing.measures.rating import Models
from bayesfoot.passing.measures.squads import by_player
from bayesfoot.passing.models.protocol import Chances, in_batches
from bayesfoot.passing.prediction import predictions_from
from bayesfoot.passing.scoring.record import seen_matches
from bayesfoot.passing.scoring.scorecard import Scorecard, scorecard
from bayesfoot.passing.selection import judged_passes
from bayesfoot.passing.situations import contenders


@dataclass(frozen=True)
class Outcomes:
    """Both sides' passes against the model: `players` is ours, and `scores` the model's own."""

    questions: list[Question]
    players: pd.DataFrame
    scores: Scorecard

    @classmethod
    def of(
        cls,
        kicks: Kicks,
        chances: Chances,
        team: str,
        model: str,
        rng: np.random.Generator,
        seen: list[str],
    ) -> "Outcomes":
        judged = judged_passes(kicks)
        kept = pd.MultiIndex.from_frame(kicks.passes[KEY]).isin(
            pd.MultiIndex.from_frame(judged.passes[KEY])
        )
        received = chances.received[:, kept[contenders(kicks)["kick"]]]
        chances = Chances(received, chances.out[:, kept], chances.complete[:, kept])
        predicted, is_ours = predictions_from(judged, chances), judged.passes["team"] == team
        questions = [
            receiving.completion(judged.take(rows), chances.complete[:, rows], side, rng)
            for side in (True, False)
            if (rows := is_ours == side).any()
        ]
        players = by_player(tally_receptions(contenders(judged).assign(p=predicted.players["p"])))
        ratios = receiving.against_peers(players, rng)
        questions += receiving.player_questions(players, ratios, team)
        table = receiving.player_table(players, ratios)
        scores = scorecard(judged, predicted, model, seen=seen)
        return cls(questions, table[table["team"] == team], scores)


@dataclass(frozen=True)
class Passing:
    """`ours` are our passes, and `ledger` has a row for each. Without results, no `outcomes`."""

    kicks: Kicks
    ours: Kicks
    ledger: pd.DataFrame
    conceded: Space | None
    found: Space | None
    outcomes: Outcomes | None

    @classmethod
    def of(cls, kicks: Kicks, team: str, fits: Fits, rng: np.random.Generator) -> "Passing":
        is_ours, posterior = kicks.passes["team"] == team, fits.posterior
        ours, theirs, outcomes = kicks.take(is_ours), kicks.take(~is_ours), None
        parts = in_batches(lambda batch: posterior.chances(kicks.take(batch)), len(kicks))
        chances = Chances(*map(np.hstack, zip(*parts, strict=True)))
        if kicks.players["received"].any():
            model, seen = fits.passes.attrs["model"], seen_matches(fits.passes, kicks)
            outcomes = Outcomes.of(kicks, chances, team, model, rng, seen)
        models = Models(posterior, fits.meant, fits.state_value)
        ledger = pass_ledger(ours, chances.complete[:, is_ours], models)
        conceded, found = (Space.of(side, fits.control, rng) for side in (theirs, ours))
        return cls(kicks, ours, ledger, conceded, found, outcomes)
