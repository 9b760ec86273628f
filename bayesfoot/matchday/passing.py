"""All that a match's kick table adds to its review. Every chance shown is of the pass as meant."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bayesfoot.data.events.columns import RESTARTS
from bayesfoot.data.kicks.columns import UNNAMED
from bayesfoot.data.kicks.reading import Kicks, outcomes
from bayesfoot.inference.pooling import Pooling
from bayesfoot.matchday.clips import pass_clips
from bayesfoot.matchday.findings import Question
from bayesfoot.matchday.sources import Fits
from bayesfoot.matchday.space import Space
from bayesfoot.matchday.story import Story
from bayesfoot.passing.measures.by_player import WHO, identified
from bayesfoot.passing.measures.decisions import JUDGEMENTS, is_forced, pass_decisions
from bayesfoot.passing.measures.efficiency import KINDS, count_columns, reception_tallies
from bayesfoot.passing.measures.options import Models
from bayesfoot.passing.measures.value.table import pass_values
from bayesfoot.passing.prediction import all_draws, predictions
from bayesfoot.passing.scoring import seen_matches
from bayesfoot.passing.selection import judged_passes
from bayesfoot.passing.situations import Scenes
from bayesfoot.text import counted

FATES = {"intercepted": "was cut out", "out": "went out", "offside": "was offside"}
LISTED, FREEZE_FRAMES = 5, 4
SAFE = 0.7  # a pass with this chance of arriving is no gamble
EVENS = 0.5
LEAST_MARGIN = 0.002  # goals; a smaller one isn't worth a coach's time
AT_THE_BALL = 3.0  # m; with the ball further from the passer, the frame isn't that of the kick
SAME_MOVE = 5.0  # s; a cross that is turned in, or half cleared to the scorer, was no bad pass
RISKY_CHOICE, POOR_EXECUTION, NEITHER = CAUSES = ("risky choice", "poor execution", "neither")
WORTH_NOTING = 1.2  # times as many as others in the same position, for the same chances
SURE = 0.9


@dataclass(frozen=True)
class Passing:
    """`ours` are our passes among the `kicks`, and the `ledger` has a row for each.

    If the table has results, `questions` set each side's completions against the model, `judged`
    has both sides' `p` and `is_complete`, and `standouts` may single out some of our players.
    The match `is_seen` if the model was fitted to it.
    """

    kicks: Kicks
    ours: Kicks
    ledger: pd.DataFrame
    conceded: Space | None
    found: Space | None
    questions: tuple[Question, ...] = ()
    judged: pd.DataFrame | None = None
    standouts: list[str] | None = None
    is_seen: bool = False

    @classmethod
    def of(
        cls, kicks: Kicks, team: str, story: Story | None, fits: Fits, rng: np.random.Generator
    ) -> "Passing":
        is_ours, models = kicks.passes["team"] == team, fits.models
        ours, theirs = kicks.take(is_ours), kicks.take(~is_ours)
        conceded, found = (Space.of(side, fits.space_fit, rng) for side in (theirs, ours))
        parts = kicks, ours, pass_ledger(ours, models, story), conceded, found
        if not kicks.players["received"].any():
            return cls(*parts)
        judged = judged_passes(kicks, needs_receiver=False)  # a frame may not show the receiver
        p, passes = all_draws(judged, models.meant).complete, judged.passes
        passes = passes.assign(p=p.mean(axis=0), is_complete=passes["outcome"] == "complete")
        sides = {"our": passes["team"] == team, "their": passes["team"] != team}
        questions = tuple(
            _completion(whose, passes.loc[rows, "is_complete"], p[:, rows], rng)
            for whose, rows in sides.items()
            if rows.any()
        )
        tallies = reception_tallies(judged, models.struck if kicks.are_struck else models.meant)
        is_seen = passes["match"].isin(seen_matches(models.meant, kicks)).any()
        return cls(*parts, questions, passes, standouts(tallies, team, rng), is_seen)

    @property
    def risked_most(self) -> pd.DataFrame:
        """A header or a clearance is no choice, so those are left out."""
        return self.ledger.query("~is_forced & ~led_to_goal").nlargest(LISTED, "risk")

    @property
    def better_on(self) -> pd.DataFrame:
        """Open play in which a safe option beat the one chosen and the real kick, by `margin`."""
        ledger = self.ledger
        ledger = ledger.assign(
            margin=ledger["regret"] - ledger["execution"].fillna(0).clip(0),
            fate=ledger["outcome"].map(FATES | {"complete": "arrived"}).fillna("has no result"),
            better=ledger["best_target"].map(called),
        )
        is_better = (ledger["regret_low"] > 0) & (ledger["margin"] >= LEAST_MARGIN)
        is_other = (ledger["best_target"] != ledger["receiver"]) & (ledger["p_best"] >= SAFE)
        is_open_play = ~ledger["type"].isin(RESTARTS) & (ledger["reach"] < AT_THE_BALL)
        is_listed = is_open_play & is_better & is_other & ~ledger["led_to_goal"]
        return ledger[is_listed].nlargest(FREEZE_FRAMES, "margin")

    @property
    def clips(self) -> list[pd.DataFrame]:
        chance = "Had a {p:.0%} chance of arriving, as meant"
        better = "This pass {fate}. One to {better} was worth {margin:.3f} goals more"
        # Nobody is blamed for a header or a clearance.
        lost = self.ledger.assign(passer=self.ledger["passer"].mask(self.ledger["is_forced"]))
        return [
            pass_clips(self.risked_most, "risked most", chance),
            pass_clips(self.better_on, "better pass on", better),
            *(pass_clips(lost[lost["cause"] == why], f"lost: {why}", chance) for why in CAUSES),
        ]


def pass_ledger(kicks: Kicks, models: Models, story: Story | None) -> pd.DataFrame:
    """Return `Kicks.passes` with the columns of `passes predict`, `value` and `decisions`.

    `p_struck` is the chance once the ball was on its way, if that was measured. `cause` is set for
    a pass that was lost, unless it `led_to_goal`. The events of the `story` may name a `recipient`
    whom a freeze frame only numbers.
    """
    passes, players = kicks.passes.assign(outcome=outcomes(kicks)), kicks.players
    ledger = passes.join(predictions(kicks, models.meant).passes[["p", "p_low", "p_high"]])
    values = pass_values(kicks, models.meant, models.state_value)
    ledger = ledger.join(values[["value", "gain", "risk", "added"]])
    passer = players[players["role"] == "passer"].set_index("kick")
    receiver = players[players["received"]].groupby("kick")["player"].first()
    ledger = ledger.join(pass_decisions(kicks, models)[JUDGEMENTS]).assign(
        p_struck=predictions(kicks, models.struck).passes["p"] if kicks.are_struck else np.nan,
        receiver=receiver,
        recipient=receiver.where(receiver.map(called) == receiver),
        reach=np.hypot(passes["x"] - passer["x"], passes["y"] - passer["y"]),
        is_forced=is_forced(Scenes.of(kicks)),
        led_to_goal=False,
    )
    if story:
        key, told = ["pass", "passer"], story.decisive
        logged = story.play.groupby(["event", "player"])["recipient"].first()
        ledger["recipient"] = ledger["recipient"].fillna(passes[key].join(logged, key)["recipient"])
        for goal in told[told["moment"] == "goal for"].itertuples():
            is_just_before = (goal.time - passes["time"]).between(0, SAME_MOVE)
            ledger["led_to_goal"] |= is_just_before & passes["period"].isin([goal.period])
    # A cause goes by the chance that the page shows.
    cause = causes(ledger.assign(p_chosen=ledger["p"], p=ledger["p_struck"]))
    return ledger.assign(cause=cause.mask(ledger["led_to_goal"]))


def called(player: object, otherwise: str = "a team-mate") -> str:
    """Return a player's name, unless it is missing or only a freeze frame's number."""
    is_named = isinstance(player, str) and not re.fullmatch(rf"{UNNAMED} \d+", player)
    return str(player) if is_named else otherwise


def causes(ledger: pd.DataFrame) -> pd.Series:
    """Name the cause of a loss where it is plain, from `p_chosen` as meant and `p` as struck.

    A risky choice is a free one that mostly fails, or is offside. Poor execution is a safe option,
    struck so that it mostly fails.
    """
    is_risky = ~(ledger["p_chosen"] >= EVENS) & ~ledger["is_forced"]
    is_risky |= ledger["outcome"] == "offside"
    is_mishit = (ledger["p_chosen"] >= SAFE) & (ledger["p"] < EVENS)
    cause = np.select([is_risky, is_mishit], [RISKY_CHOICE, POOR_EXECUTION], NEITHER)
    return pd.Series(cause, ledger.index, "str").where(ledger["outcome"].isin(FATES))


def added_most(ledger: pd.DataFrame) -> pd.DataFrame:
    """Return the best passes that arrived or, with no results, those that stood to add most."""
    if ledger["outcome"].isna().all() and "gain" in ledger:
        ledger = ledger.assign(added=ledger["gain"])
    else:
        ledger = ledger[ledger["outcome"] == "complete"]
    return ledger[ledger["added"] > 0].nlargest(LISTED, "added")


def _completion(
    whose: str, is_complete: pd.Series, p: np.ndarray, rng: np.random.Generator
) -> Question:
    """One side's passes, whose chances `p` are by draw and pass. A pass fit knows no team."""
    return Question(
        topic=f"{whose} passes",
        subject=f"{whose.title()} passes that arrived",
        observed=int(is_complete.sum()),
        ordinary=(rng.random((8, *p.shape)) < p).sum(axis=-1).ravel(),
        facts=f"{is_complete.sum()} of {counted(len(is_complete), 'pass')} arrived. From an "
        "average passer, with everyone placed as they were, {} would.",
    )


def standouts(tallies: pd.DataFrame, team: str, rng: np.random.Generator) -> list[str] | None:
    """Return a sentence on each of our players whose efficiency is far from the position's.

    The model knows no roles, so without this every defender would seem to intercept well. Pooling
    draws everybody towards their peers, and so guards against the luckiest of many.
    """
    if tallies.empty:
        return None
    rows = identified(tallies).drop(columns="match")  # it is of this match, and not the long run
    pooling = Pooling.of(rows, WHO, "position", rng)
    table, sentences = pooling.members, []
    for _, count in KINDS.values():
        seen, expected = (pooling.total(rows[name]) for name in count_columns(count)[:2])
        ratios = pooling.ratios(rows[count_columns(count)])
        ratios /= pooling.group_mean(ratios, expected)
        beyond = {"more": ratios > WORTH_NOTING, "fewer": ratios < 1 / WORTH_NOTING}
        sentences += [
            f"{table['player'][row]} {count} {word} passes than others in that position would: "
            f"{seen[row]:.0f}, from chances worth {expected[row]:.1f}."
            for row in np.flatnonzero(table["team"].eq(team) & (expected >= 1))
            for word in beyond
            if beyond[word][:, row].mean() >= SURE
        ]
    return sentences
