"""What a match is set against: the little that it needs of a possession fit and a fit of zones."""

from dataclasses import dataclass
from pathlib import Path

import h5netcdf
import numpy as np
import xarray as xr
from scipy.special import logit

from bayesfoot.data.leagues import BUNDLED, LEAGUES, find_league
from bayesfoot.errors import InputError
from bayesfoot.files import note_input, replacing
from bayesfoot.inference.draws import flat_draws
from bayesfoot.inference.fits import load_fit
from bayesfoot.inference.netcdf import netcdf_bytes
from bayesfoot.inference.spec import ModelSpec
from bayesfoot.inference.storage import spec_of
from bayesfoot.possession.answers.teams import team_names
from bayesfoot.possession.automata.automaton import Automaton
from bayesfoot.possession.automata.chain import LOSS, STATES
from bayesfoot.possession.automata.replicates import fitted_weights, new_match
from bayesfoot.possession.lengths.distribution import LengthDistribution
from bayesfoot.possession.lengths.effects import distribution_from_effects, effects_of
from bayesfoot.possession.published.table import is_of_table
from bayesfoot.possession.simulation.match_model import shot_spread

DRAWS = 200
COUNTED_LEAGUES = [league.name for league in LEAGUES if league.evidence == "counts"]


@dataclass(frozen=True)
class Baseline:
    """`data` has the coordinate `team`, and the attributes that describe its fit."""

    data: xr.Dataset

    @property
    def title(self) -> str:
        return str(self.data.attrs["title"])

    @property
    def spec(self) -> ModelSpec:
        return ModelSpec.from_json(self.data.attrs["specification"])

    def place_of(self, team: str) -> int | None:
        names = [str(name).casefold() for name in self.data["team"].to_numpy()]
        return names.index(team.casefold()) if team.casefold() in names else None

    def yardstick(self, team: str) -> str:
        """What follows "than" in a finding."""
        return "usual" if self.place_of(team) is not None else "the league's teams do"


class PlayBaseline(Baseline):
    """Draws of the league's levels, the lasting effects, and every spread."""

    @classmethod
    def of(cls, fit: xr.DataTree) -> "PlayBaseline":
        if is_of_table(fit):
            raise InputError(
                f"{fit.attrs['title']} was fitted to a published table, which doesn't say how "
                "much matches differ. A match needs a fit of events."
            )
        spec, posterior = spec_of(fit), fit["posterior"]
        names = [name for name in spec.priors if name in posterior]
        names += [f"{level}_effect_{name}" for level, name in effects_of(spec) if level != "match"]
        data = xr.Dataset(
            {
                name: (("draw", *list(posterior[name].dims)[2:]), values.astype("float32"))
                for name, values in flat_draws(fit, DRAWS, variables=names).items()
            },
            {"team": team_names(fit), "match": np.unique(fit["data"]["side_match"])},
            _described(fit),
        )
        spread = shot_spread(fit, data.sizes["draw"], np.random.default_rng(fit.attrs["seed"]))
        return cls(data.assign(sd_shots=("draw", spread)))

    def has_seen(self, match: str) -> bool:
        return match in self.data["match"].to_numpy()

    def predictive(
        self, team: str, opponent: str, count: int, rng: np.random.Generator
    ) -> "PredictiveDraws":
        """Ordinary matches of one team against another. A stranger is any team of this league."""
        spec, chosen = self.spec, rng.integers(self.data.sizes["draw"], size=count)
        values = {str(name): draws.to_numpy()[chosen] for name, draws in self.data.items()}
        places = {"team": self.place_of(team), "opponent": self.place_of(opponent), "match": None}
        for level, parameter in effects_of(spec):
            name, place = f"{level}_effect_{parameter}", places[level]
            new = rng.normal(0, values[f"sd_{level}_{parameter}"])
            values[name] = (new if place is None else values[name][:, place])[:, None]

        def lengths(*levels: str) -> LengthDistribution:
            return distribution_from_effects(spec, values, np, **dict.fromkeys(levels, slice(None)))

        usual, spread = lengths("team", "opponent"), values["sd_shots"]
        # Less half its variance, so that the scatter adds no shots on average.
        shots = usual.p_s[:, 0] * np.exp(rng.normal(-(spread**2) / 2, spread))
        pressure = logit(lengths("team").keep_rate) - logit(usual.keep_rate)
        return PredictiveDraws(
            lengths("team", "opponent", "match"), shots, pressure[:, 0], self.yardstick(team)
        )


@dataclass(frozen=True)
class PredictiveDraws:
    """One side's true rates in ordinary matches. The arrays of `lengths` are (draw, 1).

    `pressure` is what this opponent adds to the log-odds of losing the ball.
    """

    lengths: LengthDistribution
    shots_per_action: np.ndarray
    pressure: np.ndarray
    yardstick: str


class ZoneBaseline(Baseline):
    """The `mean` and `sd` of a match's log-odds that an action is lost, by team and zone."""

    @classmethod
    def of(cls, fit: xr.DataTree) -> "ZoneBaseline":
        automaton = Automaton.of(spec_of(fit))
        if not (automaton.is_football and {"x"} <= set(automaton.columns) <= {"x", "y", "type"}):
            raise InputError(
                f"The states of {automaton.name} aren't areas of the pitch. A match needs a fit "
                "of `zones`, or of your own areas by `x` and `y`."
            )
        rng, (tree, weights) = np.random.default_rng(fit.attrs["seed"]), fitted_weights(fit)
        lost = new_match(tree, weights, rng).matrix[..., STATES, LOSS]
        odds, dims = logit(lost.clip(1e-3, 1 - 1e-3)), ("team", "zone")
        return cls(
            xr.Dataset(
                {"mean": (dims, odds.mean(axis=0)), "sd": (dims, odds.std(axis=0))},
                {"team": team_names(fit), "zone": list(automaton.states)},
                _described(fit),
            )
        )

    @property
    def automaton(self) -> Automaton:
        return Automaton.of(self.spec)

    def predictive(self, team: str, count: int, rng: np.random.Generator) -> np.ndarray:
        """Log-odds by (draw, zone). A stranger is any team of this league."""
        place = self.place_of(team)
        teams = (
            rng.integers(self.data.sizes["team"], size=count) if place is None else [place] * count
        )
        return rng.normal(*(self.data[name].to_numpy()[teams] for name in ("mean", "sd")))


def bundled_baselines(league: str) -> tuple[PlayBaseline, ZoneBaseline]:
    found = find_league(league)
    if found.name not in COUNTED_LEAGUES:
        raise InputError(
            f"{found.name} is a published table, which doesn't say how much matches differ. "
            f"Choose one of {', '.join(COUNTED_LEAGUES)}."
        )
    note_input(path := _file(BUNDLED, found.name))
    tree = xr.load_datatree(path, engine="h5netcdf")
    return PlayBaseline(tree["play"].to_dataset()), ZoneBaseline(tree["zones"].to_dataset())


def nearest_league(teams: list[str]) -> str:
    """The bundled league that knows the first team, or else the second; failing that, the first."""
    knowing = (
        one for team in teams for one in COUNTED_LEAGUES if team.casefold() in _teams_of(one)
    )
    return next(knowing, COUNTED_LEAGUES[0])


def _teams_of(league: str) -> set[str]:
    with h5netcdf.File(_file(BUNDLED, league)) as file:  # the names alone, without the draws
        return {name.decode().casefold() for name in file["play/team"][:]}


def bundle_baselines(fits: Path, out: Path) -> None:
    """From `LEAGUE.nc` and `LEAGUE-zones.nc` in `fits`, as `bayesfoot fit` names them."""
    for league in COUNTED_LEAGUES:
        groups = {
            "play": PlayBaseline.of(load_fit(fits / f"{league}.nc", kind="possession")).data,
            "zones": ZoneBaseline.of(load_fit(fits / f"{league}-zones.nc", kind="automaton")).data,
        }
        with replacing(_file(out, league)) as scratch:
            scratch.write_bytes(netcdf_bytes(xr.DataTree.from_dict(groups)))


def _file(folder: Path, league: str) -> Path:
    return folder / "usual" / f"{league}.nc"


def _described(fit: xr.DataTree) -> dict[str, str]:
    return {name: fit.attrs[name] for name in ("title", "source", "evidence", "specification")}
