"""A fit saved by a release opens, whole, in every later one."""

from pathlib import Path

import pytest
import xarray as xr

import bayesfoot
from bayesfoot import passes
from bayesfoot.inference.storage import FORMAT_VERSION

SAVED = Path(__file__).parents[1] / "saved_fits"
ANSWERS = {
    "possession": lambda fit: bayesfoot.team_table(fit)["keep_rate"].max(),
    "table": lambda fit: bayesfoot.team_table(fit)["p_k"].max(),
    "automaton": lambda fit: bayesfoot.chain_table(fit)["keep_rate"].max(),
    "passes": lambda fit: passes.predict(passes.example(), fit)["p"].item(),
    "value": lambda fit: passes.constants_table(fit)["value"].max(),
}
AS_RELEASED = {
    "possession": 0.821,
    "table": 0.789,
    "automaton": 0.812,
    "passes": 0.527,
    "value": 0.156,
}


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
@pytest.mark.parametrize("kind", ANSWERS)
def test_it_opens_whole_and_gives_the_same_answer(version, kind):
    path = SAVED / f"format-{version}" / f"{kind}.nc"
    fit, stored = bayesfoot.load_fit(path), xr.load_datatree(path, engine="h5netcdf")
    for group in stored.children:
        xr.testing.assert_equal(fit[group], stored[group])
    assert ANSWERS[kind](fit) == pytest.approx(AS_RELEASED[kind], abs=0.003)
