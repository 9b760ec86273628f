from pathlib import Path

import arviz as az
import numpy as np
import pandas as pd
import pytest
import xarray as xr

from bayesfoot import InputError, UnsoundFitError, load_fit, save_fit
from bayesfoot.inference.storage import FORMAT_VERSION, MIGRATIONS, describe, table_hash


def small_fit(data="a", value=1.0, problems=""):
    fit = xr.DataTree.from_dict({"posterior": xr.Dataset({"x": ("draw", [value])})})
    fit.attrs["problems"] = problems
    return describe(fit, kind="value", title=data, evidence="", source="", data_hash=data)


def test_only_force_replaces_a_fit_of_other_data(tmp_path):
    path = save_fit(small_fit("spring"), tmp_path / "fit.nc")
    save_fit(small_fit("spring", 2.0), path)
    with pytest.raises(InputError, match=r"other data \(spring\).*force"):
        save_fit(small_fit("autumn"), path)
    assert load_fit(path)["posterior"]["x"].item() == 2
    save_fit(small_fit("autumn"), path, force=True)
    assert load_fit(path).attrs["title"] == "autumn"


def test_a_file_that_is_no_fit_is_not_replaced(tmp_path):
    (notes := tmp_path / "notes.nc").write_text("precious")
    with pytest.raises(InputError, match="not a saved fit"):
        save_fit(small_fit(), notes)
    assert notes.read_text() == "precious"


def test_a_failed_fit_goes_beside_a_sound_one_and_is_refused(tmp_path):
    path = save_fit(small_fit(), tmp_path / "fit.nc")
    failed = save_fit(small_fit(problems="R-hat 1.3"), path)
    assert failed.name == "fit-failed.nc"
    assert load_fit(path).attrs["problems"] == ""
    with pytest.raises(UnsoundFitError, match=r"R-hat 1\.3"):
        load_fit(failed)


def test_an_interrupted_write_leaves_the_earlier_fit(tmp_path, monkeypatch):
    path = save_fit(small_fit(), tmp_path / "fit.nc")

    def half_write(target, _):
        target.write_text("half")
        raise KeyboardInterrupt

    monkeypatch.setattr(Path, "write_bytes", half_write)
    with pytest.raises(KeyboardInterrupt):
        save_fit(small_fit(value=2.0), path)
    assert load_fit(path)["posterior"]["x"].item() == 1
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("kept", [0, 0.5])
def test_a_truncated_fit_is_named(tmp_path, kept):
    path = save_fit(small_fit(), tmp_path / "fit.nc")
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(InputError, match=r"fit\.nc is not a saved fit"):
        load_fit(path)


def test_a_later_format_is_refused(tmp_path):
    fit = small_fit()
    fit.attrs["format_version"] = FORMAT_VERSION + 1
    with pytest.raises(InputError, match="Upgrade"):
        load_fit(save_fit(fit, tmp_path / "fit.nc"))


def large_fit():
    rng, fit = np.random.default_rng(0), small_fit()
    draws = {"p": (("chain", "draw", "team"), rng.random((2, 1_000, 20)))}
    fit["posterior"] = xr.Dataset(draws, {"team": [f"Team {i}" for i in range(20)]})
    fit["sample_stats"] = xr.Dataset({"diverging": (("chain", "draw"), np.zeros((2, 100_000)))})
    return fit


def test_a_fit_is_compressed_keeps_its_encodings_and_opens_in_arviz(tmp_path):
    fit = large_fit()
    fit["posterior"]["p"].encoding = {"dtype": "int16", "scale_factor": 1e-4, "_FillValue": -1}
    path = save_fit(fit, tmp_path / "fit.nc")
    assert path.stat().st_size < 100_000 < fit["sample_stats"].nbytes
    xr.testing.assert_allclose(
        az.from_netcdf(path)["posterior"]["p"], fit["posterior"]["p"], atol=6e-5
    )
    assert fit["posterior"]["p"].encoding.keys() == {"dtype", "scale_factor", "_FillValue"}


def test_zeros_anywhere_or_one_changed_bit_are_refused(tmp_path):
    whole = (path := save_fit(large_fit(), tmp_path / "fit.nc")).read_bytes()
    for at in (*range(0, len(whole), 1_999), len(whole) - 48, len(whole) - 1):
        zeroed, flipped = bytearray(whole), bytearray(whole)
        zeroed[at : at + 2**16] = bytes(len(whole[at : at + 2**16]))
        flipped[at] ^= 1
        for content in (zeroed, flipped):
            if content != whole:
                path.write_bytes(content)
                with pytest.raises(InputError, match="damaged"):
                    load_fit(path)


def test_a_fit_that_another_program_saved_again_opens(tmp_path):
    path = save_fit(large_fit(), tmp_path / "fit.nc")
    xr.load_datatree(path).to_netcdf(copy := tmp_path / "copy.nc")
    xr.Dataset({"note": 1}).to_netcdf(path, mode="a", group="mine", engine="h5netcdf")
    for saved in (copy, path):
        xr.testing.assert_equal(load_fit(saved)["posterior"], large_fit()["posterior"])


def test_a_migration_runs_once_and_on_a_copy(tmp_path, monkeypatch):
    def doubled(fit):
        fit["posterior"] = fit["posterior"].to_dataset() * 2
        return fit

    monkeypatch.setattr(xr, "doubled", doubled, raising=False)
    monkeypatch.setitem(MIGRATIONS, (1, "value"), "xarray:doubled")
    (old := small_fit()).attrs["format_version"] = 1
    new = load_fit(save_fit(load_fit(old), tmp_path / "fit.nc"))
    assert (old["posterior"]["x"].item(), new["posterior"]["x"].item()) == (1, 2)
    assert (old.attrs["format_version"], new.attrs["format_version"]) == (1, FORMAT_VERSION)


def test_the_hash_follows_the_values_and_not_their_order():
    table = pd.DataFrame({"team": ["Reds", "Blues"], "n": [1, 2]})
    assert table_hash(table) == table_hash(table[::-1]) != table_hash(table.assign(n=[2, 1]))
