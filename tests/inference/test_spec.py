import pymc as pm
import pytest

from bayesfoot.errors import InputError
from bayesfoot.inference.spec import DISTRIBUTIONS, ModelSpec, Prior, load_spec
from bayesfoot.possession.lengths.effects import FAMILIES

EXAMPLES = {
    "Normal": {"mu": 1, "sigma": 2},
    "StudentT": {"nu": 4, "mu": 1, "sigma": 2},
    "HalfNormal": {"sigma": 2},
    "LogNormal": {"mu": 1, "sigma": 2},
    "Exponential": {"lam": 3},
    "Gamma": {"alpha": 2, "beta": 3},
    "Beta": {"alpha": 2, "beta": 3},
    "Uniform": {"lower": 0.2, "upper": 3},
}


@pytest.mark.parametrize("name", DISTRIBUTIONS)
def test_each_scipy_twin_is_pymcs_distribution(name):
    prior = Prior.parse({"dist": name, **EXAMPLES[name]})
    expected = pm.logp(getattr(pm, name).dist(**prior.parameters), 0.3).eval(mode="FAST_COMPILE")
    assert prior.distribution.logpdf(0.3) == pytest.approx(expected)


def test_a_users_file_overrides_by_key(tmp_path):
    path = tmp_path / "wide.toml"
    text = 'family = "mixture"\npriors.sd_team_w = { dist = "Exponential", lam = 2 }\n'
    path.write_text(text, encoding="utf-8-sig")
    spec, built_in = load_spec(path, FAMILIES), load_spec("mixture", FAMILIES)
    assert spec.name == "wide"
    assert spec.priors == {**built_in.priors, "sd_team_w": Prior("Exponential", {"lam": 2})}
    assert ModelSpec.from_json(spec.to_json()) == spec


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("prior = 1", "Unknown key 'prior'. Did you mean 'priors'"),
        ("priors.sd_teem_w = 1", "Did you mean 'sd_team_w'. Known: league_p_k"),
        ("priors.sd_team_w = 1", "sd_team_w: Write a prior like"),
        ('priors.sd_team_w = { dist = "HalfNormel", sigma = 1 }', "Did you mean 'HalfNormal'"),
        ('priors.sd_team_w = { dist = "HalfNormal", sd = 1 }', "Known: sigma"),
        ('priors.sd_team_w = { dist = "HalfNormal", sigma = -1 }', "sigma must be above 0"),
        ('priors.sd_team_w = { dist = "Gamma", alpha = 1 }', "Gamma needs alpha, beta"),
        ('priors.sd_team_w = { dist = "Normal", mu = 0, sigma = 1 }', "outside 0 to inf"),
        ('constants.shot_steps = ["3"]', "must be a value like 3"),
        ("priors = [", "mine.toml: Invalid value"),
    ],
)
def test_a_fault_in_a_users_file_is_named(tmp_path, line, message):
    path = tmp_path / "mine.toml"
    path.write_text(f'family = "mixture"\n{line}\n')
    with pytest.raises(InputError, match=message):
        load_spec(path, FAMILIES)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"description = {'[' * 5_000}{']' * 5_000}", "nested too deeply"),
        (f"description = {'{a = ' * 5_000}1{'}' * 5_000}", "nested too deeply"),
        (f"description{'.a' * 900} = 1", "nested too deeply"),
        (f'priors.sd_team_p_k = {{dist = "HalfNormal", sigma = 1{"0" * 400}}}', "too large"),
    ],
    ids=["lists", "tables", "dotted keys", "a huge number"],
)
def test_an_absurd_file_is_named(tmp_path, text, cause):
    (path := tmp_path / "absurd.toml").write_text(f'family = "mixture"\n{text}')
    with pytest.raises(InputError, match=rf"absurd\.toml: .*{cause}"):
        load_spec(path, ["mixture"])
