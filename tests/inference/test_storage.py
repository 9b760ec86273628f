import pandas as pd
import pytest
import xarray as xr

from bayesfoot import InputError, UnsoundFitError, load_fit, save_fit
from bayesfoot.inference.storage import FORMAT_VERSION, describe, table_hash


def small_fit(data="a", value=1.0, problems=""):
    fit = xr.DataTree.from_dict({"posterior": xr.Dataset({"x": ("draw", [value])})})
    fit.attrs["problems"] = problems
    return describe(fit, kind="test", title=data, evidence="", source="", data_hash=data)


def test_only_force_replaces_a_fit_of_other_data(tmp_path):
    path = save_fit(small_fit("spring"), tmp_path / "fit.nc")
    save_fit(small_fit("spring", 2.0), path)
    with pytest.raises(InputError, match=r"other data \(spring\).*--force"):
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

    def half_write(self, target, **_):
        target.write_text("half")
        raise KeyboardInterrupt

    monkeypatch.setattr(xr.DataTree, "to_netcdf", half_write)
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


def test_the_hash_follows_the_values_and_not_their_order():
    table = pd.DataFrame({"team": ["Reds", "Blues"], "n": [1, 2]})
    assert table_hash(table) == table_hash(table[::-1]) != table_hash(table.assign(n=[2, 1]))
