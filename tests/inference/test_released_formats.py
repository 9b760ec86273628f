"""A fit saved by a release opens whole in every later one, and gives that release's answers."""

import json
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from saved_fits.answers import TABLES, means, tables
from scenes import posterior_at, random_kicks, random_table, with_simulated_results

import bayesfoot
from bayesfoot import passes

SAVED = Path(__file__).parents[1] / "saved_fits"
FORMATS = sorted(path.stem for path in SAVED.glob("format-*.json"))
every_format = pytest.mark.parametrize("released", FORMATS)


@cache
def opened(released, name):
    return bayesfoot.load_fit(SAVED / released / f"{name}.nc")


def stored(released, part):
    return json.loads((SAVED / f"{released}.json").read_text())[part]


@every_format
@pytest.mark.parametrize("name", TABLES)
def test_it_opens_whole_and_can_be_saved_again(released, name, tmp_path):
    fit, expected = opened(released, name), stored(released, f"{name}/means")
    again = bayesfoot.load_fit(bayesfoot.save_fit(fit, tmp_path / "again.nc"))
    for found in (means(fit), means(again)):
        assert {key: found[key] for key in expected} == pytest.approx(expected, 1e-5, nan_ok=True)


@every_format
@pytest.mark.parametrize("name", TABLES)
def test_it_gives_the_answers_of_its_release(released, name):
    for title, found in tables(name, opened(released, name)).items():
        if name == "table" and title == "checks":  # but for one that the releases didn't make
            kept = bayesfoot.check(opened(released, name))["check"] != "correlation of p_k and b"
            found = {column: np.array(values)[kept] for column, values in found.items()}
        for column, numbers in stored(released, f"{name}/{title}").items():
            ours, theirs = np.array(found[column], float), np.array(numbers, float)
            if title != "checks" or column in ("observed", "passes"):
                np.testing.assert_allclose(ours, theirs, rtol=2e-3, err_msg=f"{title} {column}")
            elif column == "p_value":  # the stored ones are of 200 replicates or fewer
                assert np.nanmean(abs(ours - theirs)) < 0.1
            else:  # these come of random replicates, which another release may draw otherwise
                assert np.nanmean(abs(ours - theirs)) < 0.25 * np.nanstd(theirs), column


@every_format
@pytest.mark.parametrize(
    "command",
    [
        "report possession.nc",
        "report table.nc",
        "report automaton.nc",
        "report passes.nc",
        "contrast possession.nc table.nc",
        "standings table.nc",
        "simulate possession.nc Arsenal Liverpool",
        "passes predict kicks.csv --fit passes.nc",
        "passes value kicks.csv --fit passes.nc --constants value.nc --workers 1",
        "passes options kicks.csv --fit passes.nc --constants value.nc --workers 1",
    ],
)
def test_it_serves_the_commands(released, command, run):
    random_table(1, seed=0, a_side=2).to_csv("kicks.csv", index=False)
    done = run(*(SAVED / released / w if w.endswith(".nc") else w for w in command.split()))
    assert done.status == 0, done.err


@every_format
def test_it_serves_the_measures_of_played_passes(released):
    rng, fit = np.random.default_rng(0), opened(released, "passes")
    kicks = with_simulated_results(random_kicks(12, 0, a_side=2), posterior_at("paper"), rng)
    for measure in (passes.score, passes.players, passes.decisions):
        assert isinstance(table := measure(kicks, fit), pd.DataFrame)
        assert len(table)


def test_a_first_format_fit_with_zeroed_draws_or_strings_is_refused(tmp_path):
    """It has no checksum. Damage must never hang HDF5, or reach the posterior unnoticed."""
    whole, path = (SAVED / "format-1" / "passes.nc").read_bytes(), tmp_path / "fit.nc"
    posterior = xr.load_datatree(SAVED / "format-1" / "passes.nc")["posterior"]
    for at in (whole.index(b"GCOL") + 16, *range(0, len(whole), 20_011)):
        size = len(whole[at : at + 2**16])
        path.write_bytes(whole[:at] + bytes(size) + whole[at + size :])
        try:
            found = bayesfoot.load_fit(path)["posterior"]
        except bayesfoot.InputError as error:
            assert "damaged" in str(error)  # noqa: PT017
        else:
            xr.testing.assert_equal(found["sigma"], posterior["sigma"])

    fit = xr.load_datatree(SAVED / "format-1" / "value.nc")
    fit["posterior"]["a"][0, 50:150] = 0
    fit.to_netcdf(path)
    with pytest.raises(bayesfoot.InputError, match="damaged"):
        bayesfoot.load_fit(path)
