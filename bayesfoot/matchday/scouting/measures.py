"""What is measured of every team. Each measure is a share: of some actions, those of one kind."""

from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from bayesfoot.data.actions import ORIGINS
from bayesfoot.data.events.columns import PITCH_LENGTH, PITCH_WIDTH

THIRD, WING = PITCH_LENGTH / 6, PITCH_WIDTH / 6  # m from the centre spot at which each begins
LONG_PASS = 32.0  # m
LONG_MOVE = 5  # actions
BOX_X, BOX_Y = PITCH_LENGTH / 2 - 16.5, 20.16
ZONES = list(product((-1, 0, 1), repeat=2))  # by third and by wing
_WORDS = ("set pieces", "crosses", "counter-attacks", "balls picked up high", "slower build-up")
ORIGIN_WORDS = dict(zip(ORIGINS, _WORDS, strict=True))


class Measure(NamedTuple):
    """The `trait` follows "They", and has its words for `(more|less)` than the league.

    A clip can show less only where there is an `opposite`. A measure of what a team concedes is of
    its opponents' trials of the measure that it `mirrors`.
    """

    topic: str
    label: str
    trait: str
    opposite: str = ""
    mirrors: str = ""


# fmt: off
MEASURES = {
    "long_goal_kicks": Measure("goalkeeper", "Goal kicks that go beyond their own third",
        "take more goal kicks (long|short)", "Short goal kicks"),
    "long_from_keeper": Measure("goalkeeper", "Goalkeeper's passes that are long",
        "(go long|play out) from the goalkeeper more", "Short passes"),
    "keeper_left": Measure("goalkeeper", "Goalkeeper's balls to a wing: to their left",
        "start more on their (left|right)", "Balls to their right"),
    "long_passes": Measure("passing", "Outfield passes that are long",
        "play (more|fewer) of their passes long"),
    "long_moves": Measure("passing", f"Possessions that last {LONG_MOVE} actions or more",
        "have (more|fewer) long spells on the ball"),
    "enter_centre": Measure("side", "Passes into the final third: in the centre",
        "enter the final third more (in the centre|on the wings)", "Passes to a wing"),
    **{f"enter_{side}": Measure("side", f"Passes into the final third: on their {side}",
        f"attack (more|less) down their {side}") for side in ("left", "right")},
    "crosses": Measure("crossing", "Passes from the final third that are crosses",
        "are (quicker|slower) to cross"),
    "lost_deep": Measure("losing", "Possessions lost in their own third",
        "lose the ball (more|less) in their own third"),
    "won_high": Measure("winning", "Possessions won in the other half",
        "win the ball (more|less) in the other half"),
    "shots": Measure("shots", "Possessions that end in a shot", "reach a shot (more|less) often"),
    "long_shots": Measure("shots", "Shots from outside the box",
        "take more of their shots (from distance|in the box)", "Shots in the box"),
    **{f"from_{origin}": Measure("origins", f"Shots from {words}",
        f"get (more|fewer) of their shots from {words}") for origin, words in ORIGIN_WORDS.items()},
    "conceded_shots": Measure("conceding", "Opponents' possessions that end in a shot",
        "concede shots (more|less) often", mirrors="shots"),
    "conceded_long_shots": Measure("conceding", "Shots conceded from outside the box",
        "concede more of their shots (from distance|in the box)", "Shots in the box", "long_shots"),
    **{f"conceded_from_{origin}": Measure("conceded origins", f"Shots conceded from {words}",
        f"concede a (greater|smaller) share of shots from {words}", mirrors=f"from_{origin}")
       for origin, words in ORIGIN_WORDS.items()},
    **{f"conceded_{side}": Measure("conceded side", f"Passes into their third: down their {side}",
        f"are attacked (more|less) down their {side}", mirrors=f"enter_{other}")
       for side, other in (("left", "right"), ("right", "left"))},
}
# fmt: on


def trials(play: pd.DataFrame) -> pd.DataFrame:
    """By action and measure: 1 if it is of the kind, 0 if not, and empty if it doesn't count.

    Beside the `MEASURES` of a team's own play are `lost_I_J` and `won_I_J`, for each of `ZONES`.
    """
    kind, x, end_x = play["type"], play["x"], play["end_x"]
    length, wing = np.hypot(end_x - x, play["end_y"] - play["y"]), band(play["end_y"], WING)
    is_pass, is_keeper = (kind == "pass") & length.notna(), play["position"] == "goalkeeper"
    is_goal_kick = (kind == "goal_kick") & end_x.notna()
    enters = is_pass & play["success"].fillna(False) & (x <= THIRD) & (end_x > THIRD)
    is_placed = x.notna().groupby(play["match"]).transform("any")
    is_first, is_last = play["step"] == 1, play["ending"].notna()
    is_shot = (kind == "shot") & x.notna()
    firsts, lasts = is_first & is_placed, is_last & is_placed
    asked = {  # of which actions, and which of those
        "long_goal_kicks": (is_goal_kick, end_x > -THIRD),
        "long_from_keeper": (is_pass & is_keeper, length >= LONG_PASS),
        "keeper_left": ((is_goal_kick | is_pass & is_keeper) & (wing.abs() == 1), wing == 1),
        "enter_left": (enters, wing == 1),
        "enter_centre": (enters, wing == 0),
        "enter_right": (enters, wing == -1),
        "long_passes": (is_pass & ~is_keeper, length >= LONG_PASS),
        "long_moves": (is_first, play.groupby("possession")["step"].transform("max") >= LONG_MOVE),
        "crosses": (kind.isin(["pass", "cross"]) & (x > THIRD), kind == "cross"),
        "lost_deep": (lasts, play["is_lost"] & (play["lost_x"] < -THIRD)),
        "won_high": (firsts, play["is_won"] & (play["won_x"] > 0)),
        "shots": (is_last, play["ending"] == "shot"),
        "long_shots": (is_shot, (x < BOX_X) | (play["y"].abs() > BOX_Y)),
    } | {f"from_{origin}": (is_shot, play["origin"] == origin) for origin in ORIGINS}
    for way, among in (("lost", lasts), ("won", firsts)):
        along, across = band(play[f"{way}_x"], THIRD), band(play[f"{way}_y"], WING)
        for i, j in ZONES:
            asked[f"{way}_{i}_{j}"] = (among, play[f"is_{way}"] & (along == i) & (across == j))
    table = {name: hit.astype("float32").where(among) for name, (among, hit) in asked.items()}
    return pd.DataFrame(table)


def side_counts(play: pd.DataFrame, trials: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """For each measure that the events show: `match, team, opponent, date`, and `seen` out `of`."""
    sides = play[["match", "team", "date"]].drop_duplicates(["match", "team"])
    sides = sides.merge(sides[["match", "team"]].rename(columns={"team": "opponent"}))
    sides = sides[sides["team"] != sides["opponent"]]
    totals = trials.groupby([play["match"], play["team"]]).agg(["sum", "count"])
    sources = {name: (name, "team") for name in trials}
    sources |= {name: (one.mirrors, "opponent") for name, one in MEASURES.items() if one.mirrors}
    return {
        name: sides.join(totals[source].set_axis(["seen", "of"], axis=1), on=["match", whose])
        for name, (source, whose) in sources.items()
        if len(sides) and trials[source].any()
    }


def band(place: pd.Series, edge: float) -> pd.Series:
    """−1, 0 or 1: the third of the pitch's length or width. Empty where the place is."""
    return np.sign(place) * (place.abs() > edge)
