"""From events to the states whose worth is fitted: who has the ball, where, and what came of it."""

from dataclasses import replace

import numpy as np
import pandas as pd

from bayesfoot.data.events.columns import PASSES, PITCH_LENGTH, PITCH_WIDTH
from bayesfoot.data.events.possessions import FOOTBALL, cut_actions
from bayesfoot.passing.measures.value_surface import RESTARTS, Ball

# A pass ends at the next touch, even if the ball then runs loose or the player is tackled.
_TOUCHES = frozenset({"interception", "recovery", "block", "touch", "bad_touch", "dribble"})
_RULE = replace(FOOTBALL, actions=FOOTBALL.actions | _TOUCHES | {"foul", "own_goal"})
_FIXED_PLACES = {"goal_kick": -47.0, "kick_off": 0.0}  # which providers often leave out


def ball_states(events: pd.DataFrame) -> pd.DataFrame:
    """A row for each touch, in the order of play, with its `match`, `type` and `place` (x + iy).

    `spell` numbers a side's runs of touches, which last through its own restarts. `goals` is 1 if
    the spell ended in a goal for it and −1 for one against it, and `is_handed_over` says that the
    next spell follows on. `is_won` marks a spell's first touch in open play, and `came_from` is
    the place of the team-mate's pass that brought the ball, if one did.
    """
    rows = cut_actions(events, _RULE).reset_index(drop=True)
    rows = rows.reindex(columns=["match", "period", "team", "type", "x", "y", "goal"])
    kind, team = rows["type"].astype(str), pd.factorize(rows["team"])[0]
    place = rows["x"].astype(float) + 1j * rows["y"].astype(float)
    period = rows.groupby(["match", "period"], sort=False).ngroup()
    goals = rows["goal"].fillna(False).astype(int) - (kind == "own_goal")
    passage = (period.diff().ne(0) | goals.shift().ne(0)).cumsum()  # of play, up to a goal
    kind = kind.mask(passage.diff().ne(0) & (kind == "pass") & (place.abs() < 5), "kick_off")
    place = place.mask(kind.isin(_FIXED_PLACES), kind.map(_FIXED_PLACES))

    # A penalty's goal counts, but it says nothing of what the spot is worth in open play.
    is_dead_shot = (kind == "shot") & (kind.shift() == "foul")
    is_state = place.notna() & ~is_dead_shot & ~kind.isin(["foul", "own_goal"])
    is_passed = kind.shift().isin(PASSES) & ~kind.isin(RESTARTS)
    states = pd.DataFrame({"match": rows["match"], "type": kind, "place": place, "team": team})
    states = states.assign(passage=passage, came_from=place.shift().where(is_passed))
    states = states[is_state]

    opens = states["passage"].diff().ne(0) | states["team"].diff().ne(0)
    spell = opens.cumsum() - 1
    is_last = spell == spell.groupby(states["passage"]).transform("max")
    ending = pd.DataFrame({"goals": goals, "team": team}).groupby(passage).last()
    ending = ending.loc[states["passage"]].set_axis(states.index)
    return (
        states.drop(columns=["team", "passage"])
        .assign(
            spell=spell,
            goals=is_last * ending["goals"] * np.where(ending["team"] == states["team"], 1, -1),
            is_handed_over=~is_last,
            is_won=opens & ~states["type"].isin(RESTARTS),
            came_from=states["came_from"].mask(opens),
        )
        .reset_index(drop=True)
    )


def ball_of(states: pd.DataFrame) -> Ball:
    place, came_from, is_won = (states[n].to_numpy() for n in ("place", "came_from", "is_won"))
    flags = ((states["type"] == name).to_numpy() for name in RESTARTS)
    return Ball(place, complex(PITCH_LENGTH, PITCH_WIDTH) / 2, came_from, is_won, *flags)


def next_spell(states: pd.DataFrame) -> np.ndarray:
    """For each state, the row at which the next spell opens; 0 for the last."""
    spell = states["spell"].to_numpy()
    return np.searchsorted(spell, spell, side="right") % len(spell)


def returns(states: pd.DataFrame, worth: np.ndarray) -> np.ndarray:
    """What came of each state: its spell's goal, or else minus the opponents' next `worth`."""
    handed_over = states["is_handed_over"].to_numpy() * worth[next_spell(states)]
    return states["goals"].to_numpy() - handed_over
