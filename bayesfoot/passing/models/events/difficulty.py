"""How hard a pass is, whoever plays it: a sum of terms, each piecewise linear in a few inputs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import xarray as xr
from scipy import sparse

from bayesfoot.data.kicks.columns import POSITIONS
from bayesfoot.inference.spec import ModelSpec
from bayesfoot.inference.storage import spec_of
from bayesfoot.passing.models.events.table import PASS_KINDS, PLAYS, UNKNOWN

ROLES = (*POSITIONS, UNKNOWN)
_CHUNK = 50_000  # passes whose bases are in memory at once


@dataclass(frozen=True)
class Basis:
    """A basis of `size` functions: the `columns` and `values` of those not zero at each pass."""

    columns: np.ndarray
    values: np.ndarray
    size: int

    def __mul__(self, other: "Basis") -> "Basis":
        columns = self.columns[:, None] * other.size + other.columns
        values, shape = self.values[:, None] * other.values, (-1, self.values.shape[1])
        return Basis(columns.reshape(shape), values.reshape(shape), self.size * other.size)


def _levels(values: pd.Series, levels: Sequence[object]) -> Basis:
    """Return an indicator for each level. What is missing has no effect, here and in `_hats`."""
    codes = pd.Index(levels).get_indexer(values)[None].astype(np.int32)
    return Basis(codes.clip(0), (codes >= 0).astype(np.float32), len(levels))


def _hats(values: pd.Series, knots: Sequence[float], *, wraps: bool = False) -> Basis:
    at = np.interp(values.fillna(0), knots, np.arange(len(knots)))
    left, size = np.minimum(at.astype(np.int32), len(knots) - 2), len(knots) - wraps
    shares = np.array([left + 1 - at, at - left], np.float32) * values.notna().to_numpy()
    return Basis(np.array([left, (left + 1) % size]), shares, size)


def _terms(passes: pd.DataFrame) -> list[tuple[str, Basis]]:
    """Return the name of each term's prior spread, and its basis."""
    # The two wings are mirror images, so a positive angle is towards the nearer touchline.
    degrees = np.degrees(passes["direction"]) * np.where(passes["y"] < 0, -1, 1)
    heading = (-180, -135, -105, -80, -60, -40, -20, 0, 20, 40, 60, 80, 105, 135, 180)
    direction = _hats(degrees, heading, wraps=True)
    compass = _hats(degrees, range(-180, 181, 45), wraps=True)
    x = _hats(passes["x"], (-52, -44, -35, -24, -12, 0, 12, 22, 30, 36, 42, 47, 52))
    y = _hats(passes["y"].abs(), (0, 9, 17, 24, 30, 34))
    length = _hats(passes["x"], (-52, -30, 0, 22, 38, 52))
    width = _hats(passes["y"].abs(), (0, 16, 27, 34))
    kind, position = _levels(passes["kind"], PASS_KINDS), _levels(passes["position"], ROLES)
    previous = _levels(passes["previous"], PLAYS)
    wait = _hats(passes["wait"], (0, 0.6, 1.1, 1.6, 2.3, 3.3, 5, 9, 20))
    distance = np.hypot(passes["came_x"], passes["came_y"])
    came = _hats(distance, (0, 4, 9, 16, 28, 50))
    came_in = np.arctan2(passes["came_y"], passes["came_x"]).where(distance > 0)
    turn = _hats(np.cos(passes["direction"] - came_in), (-1, -0.85, -0.4, 0.3, 0.8, 1))
    gained = _hats(passes["came_x"], (-30, -12, -4, 0, 4, 12, 30))
    lead = _levels(passes["lead"].clip(-2, 2), range(-2, 3))
    return [
        ("sd_kind", kind),
        ("sd_main", direction),
        ("sd_main", x),
        ("sd_main", wait),
        ("sd_main", previous),
        ("sd_pair", x * y),
        ("sd_pair", kind * direction),
        ("sd_pair", kind * length * width),
        ("sd_pair", kind * previous),
        ("sd_pair", kind * wait),
        ("sd_pair", kind * position),
        ("sd_pair", length * width * direction),
        ("sd_pair", kind * length * compass),
        ("sd_pair", wait * came),
        ("sd_detail", previous * wait),
        ("sd_detail", previous * compass),
        ("sd_detail", previous * _levels(passes["before_that"], PLAYS)),
        ("sd_detail", wait * turn),
        ("sd_detail", gained * compass),
        ("sd_detail", position * length * compass),
        ("sd_detail", kind * _hats(passes["number"], (1, 2, 3, 5, 9, 20))),
        ("sd_detail", _hats(passes["held"], (0, 3, 7, 15, 40))),
        ("sd_detail", lead * _hats(passes["minute"], (0, 15, 45, 75, 95))),
        ("sd_detail", _levels(passes["extra_players"].clip(-1, 1), (-1, 0, 1))),
        ("sd_detail", _levels(passes["at_home"], (0, 1))),
    ]


def prior_spreads(passes: pd.DataFrame, spec: ModelSpec) -> np.ndarray:
    """Return the prior standard deviation of each column of `design`."""
    terms = _terms(passes.head(1))
    return np.concatenate([np.full(basis.size, spec.constants[name]) for name, basis in terms])


def design(passes: pd.DataFrame) -> sparse.csr_array:
    """Return the design matrix: a row per pass, and a column per coefficient."""
    chunks = []
    for start in range(0, len(passes), _CHUNK):
        bases = [basis for _, basis in _terms(passes.iloc[start : start + _CHUNK])]
        firsts = np.cumsum([0, *(basis.size for basis in bases)], dtype=np.int32)
        columns = np.vstack([b.columns + n for b, n in zip(bases, firsts, strict=False)]).T
        values = np.vstack([basis.values for basis in bases]).T
        ends = np.arange(0, values.size + 1, values.shape[1], dtype=np.int32)
        chunks.append(
            sparse.csr_array((values.ravel(), columns.ravel(), ends), (len(values), firsts[-1]))
        )
    return sparse.vstack(chunks, format="csr")


def link(total: np.ndarray, spec: ModelSpec) -> tuple[np.ndarray, np.ndarray]:
    """Return the log odds for a sum of terms, and their derivative.

    A pass that is easy in every way fails less often than a straight line would have it.
    """
    bend, beyond = spec.constants["bend"], total - spec.constants["bend_at"]
    root = np.sqrt(1 + beyond**2)
    return total + bend * (beyond + root) / 2, 1 + bend * (1 + beyond / root) / 2


def log_odds(fit: xr.DataTree, passes: pd.DataFrame) -> np.ndarray:
    """Return each pass's log odds of completion, before any effect of the hierarchy.

    They are the column `log_odds` if the passes have one, and else the fit's difficulty.
    """
    if "log_odds" in passes:
        return passes["log_odds"].to_numpy()
    coefficients = fit["difficulty"]["coefficient"].to_numpy().astype(np.float32)
    return link((design(passes) @ coefficients).astype(float), spec_of(fit))[0]
