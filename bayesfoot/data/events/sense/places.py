"""A table's places must be metres from the centre spot, with the acting team attacking +x."""

import numpy as np
import pandas as pd

from bayesfoot.data.events.columns import (
    PITCH_LENGTH,
    PITCH_WIDTH,
    PLACES,
    SHOOT_OUT_PERIOD,
    turned,
)
from bayesfoot.data.notices import matches_called, refusal, tell

OFF_THE_PITCH = 15.0  # metres

_FEWEST_PLACES = 20  # from which their spread can be judged
# Events that belong at the end that their team attacks (+1), or defends.
_ENDS = {"shot": 1, "corner": 1, "goal_kick": -1, "save": -1, "keeper_pick_up": -1}
_NEAR_AN_END = 17.5  # metres from the halfway line


def in_metres(events: pd.DataFrame, place: str) -> tuple[pd.DataFrame, str | None]:
    """The events less any places that can't be used, and the cause if that is all of them.

    Another scale isn't converted, since its numbers don't show which touchline is y = 0.
    """
    for x, y, required in (("x", "y", True), ("end_x", "end_y", False)):
        odd = _on_other_scales(events[x], events[y], events["match"])
        if odd.any():
            cause = (
                f"in {matches_called(odd.index[odd])}, `{x}` and `{y}` aren't metres from the "
                "centre spot"
            )
            if not odd.all():
                raise mixed_scales(place, cause)
            tell(f"{place}: {cause}, so they are left out.")
            events = events.assign(**dict.fromkeys(PLACES if required else [x, y], np.nan))
            if required:
                return events, cause
        elif (stray := _is_far_off(events[x], events[y])).any():
            matches = matches_called(events["match"][stray].unique())
            tell(f"{place}: in {matches}, a few places are far off the pitch, and are left out.")
            events = events.assign(**{name: events[name].mask(stray) for name in (x, y)})
    return events, None


def mixed_scales(place: str, cause: str) -> Exception:
    return refusal(place, f"{cause}, as the other matches' are. Convert them, or empty them")


def _is_far_off(x: pd.Series, y: pd.Series, margin: float = OFF_THE_PITCH) -> pd.Series:
    return (x.abs() > PITCH_LENGTH / 2 + margin) | (y.abs() > PITCH_WIDTH / 2 + margin)


def _on_other_scales(x: pd.Series, y: pd.Series, match: pd.Series) -> pd.Series:
    """For each match that has places. Percentages and 120 by 80 run off the pitch."""
    signs = {
        "far_off": _is_far_off(x, y),
        "off": _is_far_off(x, y, margin=5),
        "spread": (x.abs() > 1.5) | (y.abs() > 1.5),
        "placed": (x != 0) | (y != 0),
    }
    by_match = pd.DataFrame(signs)[x.notna() | y.notna()].groupby(match, sort=False)
    share, is_large = by_match.mean(), by_match.size() >= _FEWEST_PLACES
    in_fractions = (share["spread"] == 0) & (by_match["placed"].sum() >= 8)
    return (share["far_off"] > 0.05) | in_fractions | (is_large & (share["off"] > 0.1))


def attacking_rightwards(events: pd.DataFrame, place: str) -> pd.DataFrame:
    """Turns the places of matches whose shots, corners and goal kicks are at the wrong end."""
    x, periods, match = events["x"].to_numpy(), events["period"].to_numpy(), events["match"]
    ends = events["type"].map(_ENDS).to_numpy(float, na_value=0)
    is_telling = (np.abs(x) > _NEAR_AN_END) & (periods != SHOOT_OUT_PERIOD)
    votes = np.where(is_telling, ends * np.sign(x), 0)
    tally = pd.DataFrame({"wrong": votes < 0, "all": votes != 0}).groupby(match.to_numpy()).sum()
    doubted = (tally["wrong"] > 0) & (tally["wrong"] >= 0.15 * tally["all"])
    if not (doubted & (tally["wrong"] > 1)).any():
        return events

    teams, direction = pd.factorize(events["team"])[0], np.ones(len(events))
    rows_of = events.groupby("match").indices
    for name in tally.index[doubted]:
        rows = rows_of[name]
        side = np.where(teams[rows] == teams[rows].max(), 1, -1)
        found = _directions(votes[rows], side, periods[rows], ~np.isnan(x[rows]))
        if found is None:
            raise _unclear(place, name)
        direction[rows] = found
    changed = match[direction < 0].unique()
    if not len(changed):
        return events
    # Where some matches face the wrong way, one that doesn't show its ends can't be trusted.
    for name in tally.index[tally["all"] == 0].intersection(match[~np.isnan(x)].unique()):
        raise _unclear(place, name)
    in_shoot_out = (periods == SHOOT_OUT_PERIOD) & match.isin(changed).to_numpy()
    direction[in_shoot_out & (ends * x < 0)] = -1
    tell(
        f"{place}: in {matches_called(changed)}, the teams' direction of attack isn't always +x, "
        "so the places are turned to make it so."
    )
    return turned(events, direction)


def _directions(
    votes: np.ndarray, side: np.ndarray, period: np.ndarray, placed: np.ndarray
) -> np.ndarray | None:
    """+1 or −1 for each event of a match, or None if the play fits several ways of logging it."""
    half = np.where(period % 2, 1, -1)
    # Always one way; a fixed end for each team; both turned at half time; and as on the day.
    ways = np.array([np.ones_like(side), side, half, side * half])
    ways = np.concatenate([ways, -ways])
    directions, allowed = np.ones(len(votes)), np.ones(len(ways), bool)
    for part in (period <= 2, (period == 3) | (period == 4)):  # ends are tossed for again
        if not (part & placed).any():
            continue
        agreement = np.where(allowed, ways[:, part] @ votes[part], -np.inf)
        if agreement.max() < 0.7 * np.abs(votes[part]).sum():
            # If each team keeps to an end in each period, there is a pattern, but not one of ours.
            kept = np.abs(np.bincount(2 * period + (side > 0), votes)).sum()
            return None if kept >= 0.8 * np.abs(votes).sum() else np.ones(len(votes))
        best = np.flatnonzero(agreement == agreement.max())
        if (ways[best][:, part & placed] != ways[best[0], part & placed]).any():
            return None
        directions[part] = ways[best[0], part]
        allowed = np.isin(np.arange(len(ways)) % 4, best % 4)
    # Loggers do mirror a single half of one team, so a half's own plain evidence comes first.
    block = 2 * period + (side > 0)
    against, cast = (np.bincount(block, v) for v in (votes * directions < 0, votes != 0))
    return np.where(((against >= 3) & (against == cast))[block], -directions, directions)


def _unclear(place: str, match: str) -> Exception:
    return refusal(
        place,
        f"the direction of attack isn't always +x, and in match {match} the play doesn't show "
        "who attacks which end. Give places with the acting team attacking towards +x",
    )
