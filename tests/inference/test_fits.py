"""Every public function finds its fit in the same way."""

import inspect
import re
from functools import cache
from pathlib import Path

import pytest
import xarray as xr
from made_up_match import play

import bayesfoot
from bayesfoot import InputError, load_fit, passes
from bayesfoot.inference import fits

SAVED = Path(__file__).parents[1] / "saved_fits" / "format-1"
KINDS = ("possession", "automaton", "passes", "value")
# The kinds that each function's `fit` may be of, where that isn't passes.
TAKES = {
    KINDS: "load_fit save_fit",
    ("possession",): "team_table rank_probabilities plot_teams contrast Contrast.of standings "
    "Standings.of simulate simulate_matches form plot_form game_state_table game_state_check "
    "reaction_table forecast Forecast.of",
    ("automaton",): "chain_table state_table link_table length_table states_after plot_automaton",
    ("possession", "automaton"): "check curves",
    ("possession", "automaton", "passes"): "write_report",
    ("value",): "passes.plot_constants",
}
# These read a league's events before any fit, which they can do without. Their own tests give one.
OF_EVENTS = ("match", "scout", "passers", "compare_passers")
read_once = cache(fits.read_fit)


def places_for_a_fit():
    for prefix, module in (("", bayesfoot), ("passes.", passes)):
        for name in module.__all__:
            public = getattr(module, name)
            if inspect.isclass(public) and hasattr(public, "of"):
                name, public = f"{name}.of", public.of
            if not inspect.isroutine(public) or name in OF_EVENTS:
                continue
            kinds = [k for k, names in TAKES.items() if prefix + name in names.split()]
            for argument in inspect.signature(public).parameters:
                if argument in ("fit", "fits", "constants"):
                    taken = ("value",) if argument == "constants" else (*kinds, ("passes",))[0]
                    yield pytest.param(public, argument, taken, id=f"{prefix}{name}-{argument}")


class AcceptedError(Exception):
    """Raised as the loader hands a fit over, which spares the cost of an answer."""


@pytest.fixture(scope="module")
def needed():
    """The other arguments, by name."""
    kicks, tracking = passes.example(), bayesfoot.read_tracking(play(passes=1)[0])
    names = {"team": "Arsenal", "opponent": "Liverpool", "path": "out.gif", "steps": 1}
    return {"kicks": kicks, "source": kicks, "tracking": tracking, **names}


@pytest.mark.parametrize(("function", "argument", "taken"), list(places_for_a_fit()))
def test_it_takes_a_fit_a_path_or_a_name_of_its_own_kind(
    function, argument, taken, needed, tmp_path, monkeypatch
):
    parameters = inspect.signature(function).parameters
    given = {n: needed[n] for n, p in parameters.items() if p.default is p.empty and n in needed}
    if "source" in parameters and parameters["source"].default is None:
        given["source"] = needed["source"]

    def call(fit):
        if argument == "fits":
            is_spread = parameters["fits"].kind is inspect.Parameter.VAR_POSITIONAL
            return function(fit, fit) if is_spread else function([fit, fit])
        return function(**given, **{argument: fit})

    def accept(fit):
        if fit.attrs["kind"] in taken:
            raise AcceptedError
        return fit  # the function's other fit, or one that it should have refused

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(fits, "read_fit", read_once)
    monkeypatch.setattr(fits, "upgraded", accept)
    for path in (SAVED / f"{kind}.nc" for kind in KINDS):
        monkeypatch.setitem(fits.BUNDLED_FITS, ("a-name", path.stem), path)
        for source in (read_once(path), path, str(path), "a-name"):
            with pytest.raises(AcceptedError if path.stem in taken else InputError) as raised:
                call(source)
            assert path.stem in taken or re.search("this needs|has no report", str(raised.value))
    with pytest.raises(InputError, match="not this DataTree"):
        call(xr.DataTree())


def test_a_fit_is_saved_and_reported_by_name_or_path(tmp_path):
    path = bayesfoot.save_fit("spearman-2017", tmp_path / "copy.nc")
    assert load_fit(path)["posterior"]["sigma"].mean() == pytest.approx(0.45)
    with pytest.raises(InputError, match="published values"):
        bayesfoot.write_report(path, tmp_path / "page.html")
    with pytest.raises(InputError, match="value"):
        bayesfoot.write_report("published", tmp_path / "page.html")


@pytest.mark.parametrize(("name", "kind"), list(fits.BUNDLED_FITS))
def test_each_bundled_fit_is_of_its_kind(name, kind):
    assert load_fit(name, kind=kind).attrs["kind"] == kind


@pytest.mark.parametrize(
    ("name", "kind", "message"),
    [
        ("epl-2012", None, r"is a league.*bayesfoot\.fit\('epl-2012'\)"),
        ("laliga-2017", "automaton", "is a league"),
        ("aleague", "passes", "Did you mean 'aleague-2024'"),
        ("laliga-2017", "value", "Known: epl-2017, published"),
        ("nowhere.nc", None, "no such file"),
    ],
)
def test_a_name_that_is_no_fit_says_what_to_do(name, kind, message):
    with pytest.raises(InputError, match=message):
        load_fit(name, kind=kind)
