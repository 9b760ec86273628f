"""Expected goals: a Bayesian logistic regression of each shot's chance of scoring.

Its terms are in models/shots.toml. Logs differ in what they tell of a shot, so the regression is
fitted once for each kind of log, with the other inputs hidden. A shot with no place thus gets the
chance of such shots from anywhere, and not that of a shot from some assumed place.

`goal_chances(shot_rows(events))` gives the posterior draws.
"""

from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr
from scipy.special import expit

from bayesfoot.data.actions import ORIGINS, enriched_actions
from bayesfoot.data.events.columns import PERIOD_SPAN, PITCH_LENGTH, period_numbers
from bayesfoot.data.events.possessions import opponents
from bayesfoot.data.events.reading import EventSources, read_events
from bayesfoot.data.events.score import side_sheets
from bayesfoot.data.leagues import BUNDLED, COUNTED_LEAGUES, find_league
from bayesfoot.data.notices import tell
from bayesfoot.errors import unknown
from bayesfoot.files import check_writable
from bayesfoot.inference.draws import flat_draws, rounded
from bayesfoot.inference.fits import load_fit, save_fit
from bayesfoot.inference.intervals import DEFAULT_INTERVAL, estimate, tails
from bayesfoot.inference.mode import normal_approximation
from bayesfoot.inference.spec import ModelSpec, load_spec
from bayesfoot.inference.storage import describe, table_hash
from bayesfoot.text import counted

FIT_FILE = "leagues-2017-shots.nc"
DRAWS = 1_000
DETAILS = NO_PLACE, PLACE, BUILD_UP = range(3)  # how much a log tells; each includes the last
GOAL_WIDTH = 7.32
JUST_BEFORE = 5.0  # s
_WHOLE_LOG = 10  # placed actions for each shot; providers have about 40
_COLUMNS = ["match", "period", "time", "team", "player", "x", "y", "goal"]
_KEYS = {"shot": [], "match": ["match", "team"], "team": ["team"], "player": ["player", "team"]}


def shots(
    events: EventSources,
    provider: str | None = None,
    *,
    by: str = "shot",
    interval: float = DEFAULT_INTERVAL,
) -> pd.DataFrame:
    """Give each shot's expected goals, or their totals, by the fit to five leagues of 2017-18.

    Parameters
    ----------
    events, provider
        As for `read_events`. Own goals and the kicks of a shoot-out aren't shots.
    by
        A row for each `shot`, each side of a `match`, each `team` or each `player`.
    interval
        The probability that each interval holds.

    Returns
    -------
    DataFrame
        By shot: `match, period, time, team, player, x, y, goal, xg, xg_low, xg_high, provider_xg`.
        Totals have `shots, goals`, the same four, and `usual_low, usual_high`: the range of goals
        that such shots bring. Sides and teams have `other_goals`, which came from no shot of
        theirs, and teams have `matches, goals_against` and `xg_against`.

    Examples
    --------
    >>> table = bayesfoot.shots("season.zip", by="team")
    """
    if by not in _KEYS:
        raise unknown("grouping", by, _KEYS)
    rows = shot_rows(log := read_events(events, provider))
    if unplaced := (rows["detail"] == NO_PLACE).sum():
        tell(f"With no `x` and `y`, {counted(unplaced, 'shot')} got the average for the kind.")
    chances = goal_chances(rows)
    if by == "shot":
        xg = estimate("xg", chances, interval)
        return rows[_COLUMNS].assign(**xg, provider_xg=rows["provider_xg"]).reset_index(drop=True)

    owners = rows if by == "player" else side_sheets(log)  # a side may have had no shot
    sides = owners.groupby(_KEYS[by], dropna=False, sort=False)
    table = _totals(rows, chances, sides.size().index, interval)
    if by != "player":
        table["other_goals"] = sides["goals"].sum() - table["goals"]
    if by == "team":
        against = _totals(rows.assign(team=opponents(rows, log)), chances, table.index, interval)
        table.insert(0, "matches", sides.size())
        table["goals_against"] = against["goals"]
        table[["xg_against", "xg_against_low", "xg_against_high"]] = against.filter(regex="^xg")
    return (table if by == "match" else table.sort_values("xg", ascending=False)).reset_index()


def shot_rows(events: pd.DataFrame) -> pd.DataFrame:
    """Return the shots among the enriched actions, with their `detail`, `pace` and `rebound`."""
    actions = enriched_actions(events)
    is_shot, is_placed = actions["type"] == "shot", actions[["x", "y"]].notna().all(axis="columns")
    counts = pd.DataFrame({"placed": is_placed, "shots": is_shot}).groupby(actions["match"])
    is_whole = counts.transform("sum").eval(f"placed >= {_WHOLE_LOG} * shots")
    rows = actions[is_shot]
    return rows.assign(
        goal=rows["goal"].astype("boolean").where(rows["score_known"] | rows["goal"]),
        detail=is_placed[is_shot] * np.where(is_whole[is_shot], BUILD_UP, PLACE),
        pace=_pace(actions[is_placed]).reindex(rows.index),
        rebound=rows.groupby(["match", "period", "team"])["time"].diff() <= JUST_BEFORE,
        # In a log with gaps, the shot that follows a foul needn't be its free kick.
        set_piece=rows["set_piece"].where(is_whole, events["set_piece"]),
    )


def _pace(actions: pd.DataFrame) -> pd.Series:
    """How fast the ball came upfield just before each action, in m/s, whoever had it."""
    period, x = period_numbers(actions), actions["x"]
    way = np.where(actions["team"] == actions["team"].groupby(period).transform("first"), 1, -1)
    clock = PERIOD_SPAN * period + actions["time"]
    earlier = np.interp(clock - JUST_BEFORE, clock, way * x) if len(x) else x
    return (x - way * earlier) / JUST_BEFORE


def shot_terms(rows: pd.DataFrame) -> pd.DataFrame:
    """Return a column for each term of shots.toml, which is 0 where the log doesn't tell it."""
    depth, y = (PITCH_LENGTH / 2 - rows["x"]).clip(lower=0.1), rows["y"]
    # From further out, or a tighter angle, players shoot only if the keeper is out of position.
    distance = np.log(np.hypot(depth, y).clip(1, 35) / 15)
    angle = np.arctan2(GOAL_WIDTH * depth, depth**2 + y**2 - GOAL_WIDTH**2 / 4).clip(lower=0.1)
    place = {"distance": distance, "distance_squared": distance**2, "angle": np.log(angle / 0.5)}
    before = {origin: rows["origin"] == origin for origin in ORIGINS if origin != "build_up"}
    before |= {"rebound": rows["rebound"], "pace": rows["pace"].clip(0, 10)}
    is_followed = (rows["detail"] == BUILD_UP) & rows["set_piece"].isna()
    kick = {"free_kick": rows["set_piece"] == "free_kick", "header": rows["body_part"] == "head"}
    terms = pd.DataFrame({"intercept": 1, **kick})
    terms = terms.join(pd.DataFrame(place).where(rows["detail"] >= PLACE, 0))
    terms = terms.join(pd.DataFrame(before).mul(1.0).where(is_followed, 0))
    is_penalty = rows["set_piece"] == "penalty"
    return terms.mul(~is_penalty, axis="index").assign(penalty=is_penalty).astype(float)


def goal_chances(rows: pd.DataFrame, fit: xr.DataTree | Path = BUNDLED / FIT_FILE) -> np.ndarray:
    """Return the chance of each of `shot_rows`, by draw and shot. Draws pair across calls."""
    terms, draws = shot_terms(rows), flat_draws(load_fit(fit))
    weights = np.stack([draws[name] for name in terms], axis=-1)
    log_odds = np.empty((len(weights), len(rows)))
    logs = rows.groupby(["detail", rows["body_part"].notna().astype(int)])
    for log, chosen in logs.indices.items():
        log_odds[:, chosen] = weights[:, *log] @ terms.to_numpy()[chosen].T
    return expit(log_odds, out=log_odds)


def _totals(rows: pd.DataFrame, xg: np.ndarray, groups: pd.Index, interval: float) -> pd.DataFrame:
    """Sum over the shots of each of `groups`, draw by draw. A sum with a gap in it is empty."""

    def summed(values: pd.DataFrame) -> pd.DataFrame:
        grouped = values.groupby([rows[key] for key in groups.names], dropna=False)
        return grouped.sum(skipna=False).reindex(groups, fill_value=0)

    draws = pd.DataFrame(xg.T, rows.index)
    counts = summed(rows[["goal", "provider_xg"]].assign(shots=1)).rename(columns={"goal": "goals"})
    scored = summed(draws > np.random.default_rng(0).random(draws.shape))
    low, high = np.quantile(scored, tails(interval), axis=1, method="inverted_cdf").astype(int)
    table = counts[["shots", "goals"]].assign(**estimate("xg", summed(draws).T, interval))
    theirs = counts["provider_xg"].where(counts["shots"] > 0)
    return table.assign(provider_xg=theirs, usual_low=low, usual_high=high)


def fit_shots(rows: pd.DataFrame, title: str = "The shots", credit: str = "") -> xr.DataTree:
    """Fit the terms to `shot_rows` that are logged in full, by `detail` and `has_body_part`."""
    spec, goals = load_spec("shots", ("shots",)), rows["goal"].to_numpy(float)
    weights = np.empty((len(spec.priors), 1, DRAWS, len(DETAILS), 2))
    for detail, has_body_part in product(DETAILS, (0, 1)):
        seen = rows.assign(detail=detail, body_part=rows["body_part"] if has_body_part else None)
        weights[:, 0, :, detail, has_body_part] = _posterior(shot_terms(seen), goals, spec).T
    dims = ("chain", "draw", "detail", "has_body_part")
    posterior = xr.Dataset({name: (dims, w) for name, w in zip(spec.priors, weights, strict=True)})
    fit = xr.DataTree.from_dict({"posterior": posterior.map(rounded)})
    fit.attrs = {"problems": "", "model": spec.name, "specification": spec.to_json()}
    evidence = f"The evidence is {counted(len(rows), 'shot')}, of which {goals.sum():,.0f} scored."
    about = {"title": title, "source": credit, "data_hash": table_hash(rows[["x", "y", "goal"]])}
    return describe(fit, kind="shots", evidence=evidence, **about)


def _posterior(terms: pd.DataFrame, goals: np.ndarray, spec: ModelSpec) -> np.ndarray:
    """Return draws from the normal approximation. A term that no shot has is left at 0."""
    design = terms[list(spec.priors)].to_numpy()
    mu, sigma = np.transpose([list(prior.parameters.values()) for prior in spec.priors.values()])

    def log_density(weights: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        p, scores = expit(log_odds := design @ weights), (weights - mu) / sigma
        value = goals @ log_odds - np.logaddexp(0, log_odds).sum() - scores @ scores / 2
        precision = (design.T * p * (1 - p)) @ design + np.diag(sigma**-2)
        return value, (goals - p) @ design - scores / sigma, precision

    # One seed for every kind of log, so that their draws rise and fall together in a total.
    draws = normal_approximation(log_density, mu).draws(DRAWS, np.random.default_rng(0))
    return draws * design.any(axis=0)


def bundle_shots(wyscout_folder: Path, out: Path) -> Path:
    """Fit the bundled posterior to the five leagues' zips in the folder, and save it in `out`."""
    check_writable(path := out / FIT_FILE)
    each = [shot_rows(read_events(wyscout_folder / f"{name}.zip")) for name in COUNTED_LEAGUES]
    source = find_league(COUNTED_LEAGUES[0]).source
    fit = fit_shots(pd.concat(each, ignore_index=True), "Five leagues of 2017-18", source)
    return save_fit(fit, path, force=True)
