"""Automata without sampling: the closed forms, the files, the counts and the likelihood."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pymc as pm
import pytensor.tensor as pt
import pytest
from scipy.special import expit, gammaln
from scipy.stats import binom, dirichlet_multinomial, norm
from simulated_chains import EXAMPLES, random_matrices, remembering, walk

from bayesfoot.data.events.possessions import cut_actions, cut_possessions
from bayesfoot.data.leagues import BUNDLED, LEAGUES, find_league, league_counts
from bayesfoot.errors import InputError
from bayesfoot.inference.graphs import evaluate
from bayesfoot.inference.marginal import marginal_log_likelihood, pointwise
from bayesfoot.possession.automata import bundled
from bayesfoot.possession.automata.bundled import COUNTED, built_in, league_transitions
from bayesfoot.possession.automata.chain import SHOT, Chain, fates_of, nodes_of
from bayesfoot.possession.automata.choices import Choices, shifts_of
from bayesfoot.possession.automata.model import observe_transitions
from bayesfoot.possession.automata.pooling import route_contrasts
from bayesfoot.possession.automata.replicates import Replayer, totals
from bayesfoot.possession.automata.transitions import count_transitions
from bayesfoot.possession.dates import Dates
from bayesfoot.possession.fitting import analysis_of

ROOT = Path(__file__).parents[2]
HALVES = "[states]\nback = { x = { below = 0 } }\nfront = { x = { from = 0 } }\n"


def play(*rows, columns=("team", "type", "x")):
    table = pd.DataFrame(rows, columns=columns)
    return table.assign(match="1", period=1, time=range(len(rows)))


def links_of(data):
    nodes, totals = nodes_of(data.states), data.counts.sum(axis=0)
    return {(nodes[i], nodes[j]): totals[i, j] for i, j in np.argwhere(totals)}


@pytest.fixture
def gathered(tmp_path):
    def of(text, events=None, league="epl-2017", team=None):
        (tmp_path / "mine.toml").write_text(text)
        return analysis_of(tmp_path / "mine.toml", league, events, team=team).data

    return of


def test_one_state_gives_the_papers_equations():
    p_k, p_s, x = 0.79, 0.017, np.arange(1, 41)
    chain = Chain.of(built_in("zones").allowed(["keep"]), np.array([1, p_k, p_s, 1 - p_k - p_s]))
    np.testing.assert_allclose(chain.length_probability(40), (1 - p_k) * p_k ** (x - 1), rtol=1e-12)
    np.testing.assert_allclose(chain.shot_within(40), p_s * (1 - p_k**x) / (1 - p_k), rtol=1e-12)


@pytest.mark.parametrize("has_memory", [False, True])
@pytest.mark.parametrize("name", EXAMPLES)
def test_the_closed_forms_agree_with_simulation(name, has_memory):
    rng, states = np.random.default_rng(1), len(EXAMPLES[name])
    matrix = random_matrices(built_in(name).allowed(list(EXAMPLES[name])), 1, rng)[0]
    by_step = remembering(matrix, np.array([-1, 0, 0, 0.5]) * has_memory)
    by_stage = fates_of(np.array(by_step)[[1, 2, 4]])
    chain = Chain(matrix, by_stage, (2, 4)) if has_memory else Chain(matrix)
    paths = walk(by_step, 50_000, rng, steps=3)
    lengths, shot = (paths <= states).sum(axis=1), paths[:, -1] == states + 1

    def near(closed, simulated, tolerance=0.01):
        np.testing.assert_allclose(closed, simulated, atol=tolerance)

    near(chain.after(3), [(paths[:, 2] == node).mean() for node in range(states + 3)])
    near(chain.length_probability(12), [(lengths == x).mean() for x in range(1, 13)])
    near(chain.shot_within(12), [(shot & (lengths <= x)).mean() for x in range(1, 13)])
    near(chain.visits(), [(paths == i + 1).sum(axis=1).mean() for i in range(states)], 0.03)
    np.testing.assert_allclose(chain.totals(), [lengths.mean(), shot.mean()], rtol=0.03)
    # Every action in a state, wherever in its possession it came.
    from_each = [np.nonzero(paths == i + 1) for i in range(states)]
    actions, shot_chance = chain.prospects()
    np.testing.assert_allclose(actions, [(lengths[i] - j).mean() for i, j in from_each], rtol=0.06)
    near(shot_chance, [shot[i].mean() for i, _ in from_each], 0.025)
    i, j = from_each[-1]
    later = paths[i, np.minimum(j + 2, paths.shape[1] - 1)]
    near(chain.after(2, states), [(later == node).mean() for node in range(states + 3)], 0.02)


def some_choices(data, allowed, rng):
    routes = Chain(random_matrices(allowed, len(data.teams), rng)).routes
    log_odds = rng.normal(0, 0.7, (2, len(data.teams), *data.fates.shape[1:3]))
    shifts = rng.normal(0, 0.3, (2, len(data.segments)))
    return Choices(routes, rng.uniform(5, 200, routes.shape[1]), log_odds, shifts)


def by_scipy(choices, data, allowed):
    """Each side's log-likelihood, for its steps in the order played."""
    total, can = np.zeros(len(data.sides)), fates_of(allowed) > 0
    for origin, routes in enumerate(allowed[:-2, 1:-2]):
        counts = data.counts[:, origin, 1:-2][:, routes]
        alpha = choices.concentration[origin] * choices.routes[data.context.team, origin][:, routes]
        orders = gammaln(counts.sum(axis=1) + 1) - gammaln(counts + 1).sum(axis=1)
        total += dirichlet_multinomial.logpmf(counts, alpha, counts.sum(axis=1)) - orders
    team = data.context.team[data.context.side]
    keep, shot = expit(choices.log_odds[:, team] + choices.shifts[..., None, None])
    kept, shots, losses = np.moveaxis(data.fates, -1, 0)
    for k, n, p in ((kept, kept + shots + losses, keep), (shots, shots + losses, shot * can[:, 1])):
        orders = gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)
        np.add.at(total, data.context.side, (binom.logpmf(k, n, p) - orders).sum(axis=(1, 2)))
    return total


def a_few_matches(name, matches=12):
    data = league_transitions(find_league("epl-2017"), built_in(name))
    data = data.of_matches(data.sides["match"].unique()[:matches])
    return data, built_in(name).allowed(data.states)


@pytest.mark.parametrize("name", ["zones", "divided"])
def test_the_likelihood_and_its_gradient_are_scipys(name):
    (data, allowed), rng = a_few_matches(name), np.random.default_rng(2)
    choices, weights = some_choices(data, allowed, rng), rng.normal(size=len(data.sides))
    given = [pt.tensor(shape=one.shape) for one in choices]
    with pm.Model(coords={"side": range(len(weights))}) as model:
        observe_transitions(Choices(*given), data, allowed)
    by_side = model.logp(sum=False)[0]
    outputs = [by_side, *pt.grad(weights @ by_side, given)]
    found, *slopes = evaluate(outputs, dict(zip(given, choices, strict=True)))
    assert found == pytest.approx(by_scipy(choices, data, allowed))

    steps = [1e-5 * one * rng.normal(size=one.shape) for one in choices]
    steps[0] -= choices.routes * steps[0].sum(axis=-1, keepdims=True)  # routes add up to 1
    for name, slope, step in zip(Choices._fields, slopes, steps, strict=True):
        up, down = (
            by_scipy(choices._replace(**{name: getattr(choices, name) + s}), data, allowed)
            for s in (step, -step)
        )
        assert (slope * step).sum() == pytest.approx(weights @ (up - down) / 2, rel=1e-3)


def test_a_match_effect_is_integrated_out_as_on_a_grid():
    data, allowed = a_few_matches("positional", 3)
    rng, counts = np.random.default_rng(5), data.counts + 0.5 * allowed + np.eye(7) * 1e-9
    matrices = data.by_team(counts / counts.sum(axis=-1, keepdims=True))  # each has played once
    keep = np.log(fates_of(matrices)[..., 0] / (1 - fates_of(matrices)[..., 0]))
    log_odds = np.array([keep, keep - 3])[:, :, None] + rng.normal(0, 0.1, (2, 6, 5, 1))
    known = {}
    for choice in ("keep", "shot"):
        known[f"opponent_effect_{choice}"] = rng.normal(0, 0.05, 6)
        known[f"state_{choice}"] = rng.normal(0, 0.05, len(data.context.terms))

    def choices(effects, xp):
        shifts = shifts_of(data.context, known | {"match_effect_keep": effects}, xp)
        return Choices(Chain(matrices).routes, np.full(5, 80.0), log_odds, shifts)

    grid = np.arange(-1, 1, 0.05)
    given = np.array([by_scipy(choices(np.full(6, at), np), data, allowed) for at in grid])
    exact = np.logaddexp.reduce(given + norm.logpdf(grid, 0, 0.2)[:, None]) + np.log(0.05)
    with pm.Model(coords={"side": range(6)}) as model:
        observe_transitions(choices(pm.Normal("effect", dims="side"), pt), data, allowed)
    found = marginal_log_likelihood(
        pointwise(model, model.observed_RVs, ["effect"]),
        {"effect": rng.normal(0, 0.08, (20, 6))},
        {"effect": (np.zeros((20, 6)), np.full((20, 6), 0.2))},
    )
    np.testing.assert_allclose(found.mean(axis=0), exact, atol=0.05)


def test_replicates_follow_the_closed_forms():
    data, allowed = a_few_matches("divided", 200)
    matrix = random_matrices(allowed, 1, rng := np.random.default_rng(6))[0]
    by_step = remembering(matrix, np.array([-1, 0, 0.3, 0.6, 0.6, 0.6, 1]) + 0.2)
    fates = fates_of(np.array(by_step)[[1, *data.memory]])
    odds = [fates[..., 0] / (1 - fates[..., 0]) / np.exp(0.2), fates[..., 1] / fates[..., 2] + 1e-9]
    choices = Choices(
        np.tile(Chain(matrix).routes, (20, 1, 1)),
        np.full(3, 1e6),
        np.tile(np.log(odds)[:, None], (1, 20, 1, 1)),
        np.tile([[0.2], [0]], len(data.segments)),
    )
    transitions, endings = Replayer(data, allowed).play(choices, rng)
    np.testing.assert_array_equal(totals(transitions)[0], totals(data.counts)[0])
    assert not transitions[:, ~allowed].any()
    expected = np.transpose(Chain(matrix, fates, data.memory).endings(12))
    np.testing.assert_allclose(endings.sum(axis=0)[:12] / endings.sum(), expected, atol=0.006)


def test_the_basis_follows_the_data_but_the_prior_does_not():
    basis, _ = route_contrasts(*a_few_matches("zones"))
    exchangeable = np.kron(np.eye(10), np.eye(9) - 1 / 9) / 2
    np.testing.assert_allclose(basis @ basis.T, exchangeable, atol=1e-12)


def test_actions_are_counted_by_the_score_and_the_stage(gathered):
    events = play(
        *[("Reds", "pass", -5)] * 2,
        ("Reds", "shot", 40),
        ("Blues", "kick_off", 0),
        ("Blues", "pass", -5),
        ("Reds", "pass", 5),
        ("Reds", "out", 5),
    ).assign(y=0.0, goal=lambda table: table["type"] == "shot", home="Blues")
    data = gathered(f"{HALVES}[constants]\nmemory = [3]", events).observed
    assert data.sides[["team", "at_home"]].to_numpy().tolist() == [["Blues", 1], ["Reds", -1]]
    assert data.segments[["side", "lead"]].to_numpy().tolist() == [[0, -1], [1, 0], [1, 1]]
    counts = {tuple(cell): data.fates[*cell] for cell in np.argwhere(data.fates).tolist()}
    # By segment, stage, state (back or front) and fate (kept, shot or loss).
    assert counts == {
        (0, 0, 1, 0): 1,
        (0, 0, 0, 2): 1,
        (1, 0, 0, 0): 2,
        (1, 1, 1, 1): 1,
        (2, 0, 1, 2): 1,
    }


def test_a_shorter_memory_adds_up_the_bundled_stages(gathered):
    whole = gathered('family = "zones"').observed.fates
    shorter = gathered('family = "zones"\n[constants]\nmemory = [3]').observed.fates
    np.testing.assert_array_equal(shorter[:, 1], whole[:, 2:].sum(axis=1))
    with pytest.raises(InputError, match="needs events"):
        gathered('family = "zones"\n[constants]\nmemory = [5]')


def test_a_divided_ball_is_a_state_and_not_an_end():
    events = play(
        ("Reds", "pass", 0),
        ("Blues", "aerial", -10),  # won, but the Reds get the second ball
        ("Reds", "aerial", 10),
        ("Blues", "loose_ball", -12),
        ("Reds", "shot", 30),
        ("Reds", "loose_ball", 40),  # nobody's ball, and only the Reds' entry
        ("Blues", "pass", -40),
        ("Blues", "aerial", 0),
        ("Reds", "pass", 0),
        ("Reds", "out", 0),
        ("Blues", "aerial", 0),  # after the whistle
        ("Blues", "throw_in", 0),
    ).assign(success=lambda table: table["team"] == "Blues")
    rule = built_in("divided").rule
    assert cut_possessions(events, rule)[["team", "length", "outcome"]].to_numpy().tolist() == [
        ["Reds", 3, "shot"],
        ["Blues", 3, "loss"],
        ["Reds", 1, "loss"],
        ["Blues", 1, "censored"],
    ]
    assert cut_actions(events, rule)["x"].tolist()[:4] == [0, 10, 30, -40]
    assert links_of(count_transitions(events, built_in("divided"))) == {
        ("start", "keep"): 3,
        ("start", "divided"): 1,
        ("keep", "divided"): 2,
        ("divided", "keep"): 2,
        ("divided", "loss"): 1,
        ("keep", "shot"): 1,
        ("keep", "loss"): 1,
    }


GAP = play(
    *[("Reds", "pass", x) for x in (-5, None, 5)], ("Reds", "shot", 9), ("Blues", "pass", -9)
).assign(y=0.0)


def test_an_action_in_no_state_is_refused_unless_the_file_says_to_skip_it(gathered):
    with pytest.raises(InputError, match=r"1 of 5 actions.*match 1, period 1, at 1 s.*x empty"):
        gathered(HALVES, GAP)
    skipping = gathered('unmatched = "skip"\n' + HALVES, GAP)
    assert links_of(skipping.observed)["back", "front"] == 1
    assert skipping.observed.lengths.to_numpy().tolist() == [[1, "Reds", 3, 1, 0]]
    assert "passes over 1 more action" in skipping.sentence
    with pytest.raises(InputError, match="No more than 25%"):
        gathered('unmatched = "skip"\n' + HALVES, GAP.assign(x=[1, None, None, 1, 1]))


def test_a_forbidden_transition_is_refused(gathered):
    links = 'start = ["back", "front"]\nback = ["back", "loss"]\nfront = ["back", "shot"]'
    with pytest.raises(InputError, match=r"Reds in match 1: back → front \(1 time\)"):
        gathered(f"{HALVES}[transitions]\n{links}", GAP.dropna())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[transitions]\nstart = ["back"]\nback = ["shot", "loss"]', "'front' is unreachable"),
        (
            '[transitions]\nstart = ["back"]\nback = ["front", "shot", "loss"]\nfront = ["front"]',
            "'front' has no way to end",
        ),
        ('[transitions]\nstart = ["back", "frnt"]', "Did you mean 'front'"),
        ('[transitions]\nstart = "back"', "must be a list"),
        ("[transitons]", "Did you mean 'transitions'"),
        ("rest = {}\nlate = { step = 9 }", "'late' is unreachable: 'rest' comes before"),
        ("wide = { y = { form = 20 } }", "Did you mean 'from'"),
        ("wide = { y = [20, 34] }", "needs a range"),
        ("wide = { y = { from = 3, below = 2 } }", "No `y` is from 3"),
        ('deep = { position = "defence" }', "Did you mean 'defender'"),
        ('deep = { type = "tackle" }', "Unknown type of action 'tackle'"),
        ("deep = { type = 3 }", "`type` holds text"),
        ("shot = {}", "has 'shot' already"),
        ('[rule]\nrestart = ["corner"]', "Did you mean 'restarts'"),
        ('[rule]\ndivided = ["ariel"]', "Did you mean 'aerial'"),
        ('[rule]\nactions = ["pass"]', "needs `shots`"),
        ('[rule]\nstoppages = ["pass"]', "both its actions and its stoppages"),
        ("[places]\nback = [0, 0]", "lacks 'front'"),
        ("[constants]\nmemory = [4, 2]", "memory must rise"),
        ("", "model needs events"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(gathered, text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        gathered(HALVES + text)


def test_a_misspelt_column_is_named(gathered, tmp_path):
    text = '[states]\ndeep = { postion = "defender" }\nrest = {}'
    with pytest.raises(InputError, match="postion"):
        gathered(text, GAP)
    with pytest.raises(InputError, match="Did you mean 'position'"):
        gathered(text, tmp_path / "match.json")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--league epl-2017 --model players --team Arsenal", "(See --events.)"),
        ("--league epl-2012 --model zones", "only a published table"),
        ("--events events.csv --model players", "(See --team.)"),
        ("--events events.csv --model players --team Rds", "Did you mean 'Reds'"),
        ("--events events.csv --model positional", "needs `position`"),
        ("--league epl-2017 --team Arsenal", "only for the model players"),
    ],
)
def test_the_command_says_what_it_lacks(run, arguments, message):
    GAP.to_csv("events.csv", index=False)
    status, _, error = run("fit", *arguments.split())
    assert status == 2
    assert message in error


def test_a_copy_with_other_priors_uses_the_bundled_counts(gathered, tmp_path):
    text = (ROOT / "models" / "zones.toml").read_text()
    copy = gathered(text.replace("sigma = 0.4", "sigma = 0.2"))
    spec = analysis_of(tmp_path / "mine.toml", "epl-2017").spec
    assert spec.priors["sd_team_keep"].parameters == {"sigma": 0.2}
    assert copy.data_hash == analysis_of("zones", "epl-2017").data.data_hash
    with pytest.raises(InputError, match="needs events"):
        gathered(text.replace("below = -36", "below = -30"))


def test_the_manuals_own_states_are_counted(gathered):
    text = re.findall(r"```toml\n(.*?)```", (ROOT / "docs" / "automata.md").read_text(), re.S)[0]
    events = play(("Reds", "corner", 52), ("Reds", "shot", 45), ("Blues", "pass", -45))
    assert links_of(gathered(text, events.assign(y=0)).observed) == {
        ("start", "set piece"): 1,
        ("set piece", "their half"): 1,
        ("their half", "shot"): 1,
        ("start", "own half"): 1,
    }


@pytest.mark.parametrize("league", [one for one in LEAGUES if one.evidence == "counts"])
def test_the_bundled_counts_have_the_leagues_shots(league):
    shots = league_counts(league.name).cells["shot"].sum()
    for name in COUNTED:
        data = analysis_of(name, league.name).data.observed
        assert data.counts[:, :, SHOT].sum() == data.lengths["shot"].sum()
        np.testing.assert_array_equal(
            data.context.by_side(data.fates.sum(axis=1).T).T, fates_of(data.counts)
        )
        # A shot is lost only with a possession in which no action has a state.
        assert 0 <= shots - data.lengths["shot"].sum() <= shots / 1000


def test_the_bundled_counts_are_small():
    assert 0 < sum(path.stat().st_size for path in (BUNDLED / "automata").iterdir()) < 2_500_000


def test_real_events_give_the_bundled_counts(shared_data, tmp_path, monkeypatch):
    league, written, write = find_league("bundesliga-2017"), {}, bundled._write

    def noting(data, folder, league, name):
        written[name] = data
        write(data, folder, league, name)

    monkeypatch.setattr(bundled, "LEAGUES", [league])
    monkeypatch.setattr(bundled, "_write", noting)
    bundled.bundle_transitions(shared_data / "wyscout", tmp_path)
    for name in COUNTED:
        counted, shipped = written[name], league_transitions(league, built_in(name))
        np.testing.assert_array_equal(shipped.counts, counted.counts)
        np.testing.assert_array_equal(shipped.fates, counted.fates)
        for table in ("segments", "sides", "lengths"):
            pd.testing.assert_frame_equal(getattr(shipped, table), getattr(counted, table))
    files = list((tmp_path / "automata").iterdir())
    assert len(files) == 3 * len(COUNTED)
    for path in files:
        assert pd.read_csv(path).equals(pd.read_csv(BUNDLED / "automata" / path.name))


@pytest.mark.parametrize("name", COUNTED)
def test_each_built_in_model_has_a_density_at_its_start(name):
    dates = Dates.of(since="2018-05-01")
    model = analysis_of(name, "epl-2017", dates=dates).pymc_model()
    point = model.initial_point()
    start = {value: point[value.name] for value in model.value_vars}
    assert np.isfinite(evaluate(model.logp(sum=False), start)[-1]).all()
