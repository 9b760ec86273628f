"""Automata without sampling: the closed forms, the files, the counts and the likelihood."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pymc as pm
import pytensor.tensor as pt
import pytest
from pytensor.graph import rewrite_graph
from pytensor.printing import debugprint
from scipy.special import gammaln
from scipy.stats import dirichlet_multinomial
from simulated_chains import EXAMPLES, random_matrices, simulated_events, walk

from bayesfoot.data.events.possessions import cut_actions, cut_possessions
from bayesfoot.data.events.reading import read_events
from bayesfoot.data.leagues import BUNDLED, LEAGUES, find_league, league_counts
from bayesfoot.errors import InputError
from bayesfoot.possession.automata.bundled import COUNTED, built_in, league_transitions
from bayesfoot.possession.automata.chain import SHOT, Chain, nodes_of
from bayesfoot.possession.automata.choice_tree import ChoiceTree
from bayesfoot.possession.automata.likelihood import observe, side_log_likelihoods
from bayesfoot.possession.automata.model import contrasts
from bayesfoot.possession.automata.transitions import count_transitions
from bayesfoot.possession.fitting import PossessionAnalysis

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
        return PossessionAnalysis.of(tmp_path / "mine.toml", league, events, team=team).data

    return of


def test_one_state_gives_the_papers_equations():
    p_k, p_s, x = 0.79, 0.017, np.arange(1, 41)
    chain = Chain.of(built_in("zones").allowed(["keep"]), np.array([1, p_k, p_s, 1 - p_k - p_s]))
    np.testing.assert_allclose(chain.length_probability(40), (1 - p_k) * p_k ** (x - 1), rtol=1e-12)
    np.testing.assert_allclose(chain.shot_within(40), p_s * (1 - p_k**x) / (1 - p_k), rtol=1e-12)


@pytest.mark.parametrize("name", EXAMPLES)
def test_the_closed_forms_agree_with_simulation(name):
    rng, states = np.random.default_rng(1), len(EXAMPLES[name])
    matrix = random_matrices(built_in(name).allowed(list(EXAMPLES[name])), 1, rng)[0]
    chain, paths = Chain(matrix), walk(matrix, 100_000, rng, steps=3)
    lengths, shot = (paths <= states).sum(axis=1), paths[:, -1] == states + 1

    def near(closed, simulated, tolerance=0.007):
        np.testing.assert_allclose(closed, simulated, atol=tolerance)

    near(chain.after(3)[0], [(paths[:, 2] == node).mean() for node in range(states + 3)])
    near(chain.length_probability(12), [(lengths == x).mean() for x in range(1, 13)])
    near(chain.shot_within(12), [(shot & (lengths <= x)).mean() for x in range(1, 13)])
    near(chain.visits(), [(paths == i + 1).sum(axis=1).mean() for i in range(states)], 0.03)
    np.testing.assert_allclose(chain.totals(), [lengths.mean(), shot.mean()], rtol=0.03)
    from_each = [paths[:, 0] == i + 1 for i in range(states)]
    actions, shot_chance = chain.prospects()
    np.testing.assert_allclose(actions, [lengths[mask].mean() for mask in from_each], rtol=0.06)
    near(shot_chance, [shot[mask].mean() for mask in from_each], 0.025)


@pytest.mark.parametrize("name", COUNTED)
def test_the_likelihood_is_scipys_dirichlet_multinomial(name):
    rng, automaton = np.random.default_rng(2), built_in(name)
    tree = ChoiceTree.of(automaton.allowed(list(EXAMPLES[name])))
    matrices = random_matrices(tree.allowed, 3, rng)
    data = count_transitions(simulated_events(matrices, EXAMPLES[name], rng), automaton)
    shares = tree.shares(tree.to_branches(matrices[:, tree.allowed]))
    np.testing.assert_allclose(tree.to_links(shares), matrices[:, tree.allowed])

    concentration = rng.uniform(5, 200, len(tree.kind))
    weights, expected = shares * concentration[tree.fork], 0
    branches = tree.to_branches(data.counts[:, tree.allowed])
    for fork in range(len(tree.kind)):
        counts = branches[:, tree.fork == fork]
        alpha, total = weights[data.team_of_side][:, tree.fork == fork], counts.sum(axis=1)
        orders = gammaln(total + 1) - gammaln(counts + 1).sum(axis=1)
        expected += dirichlet_multinomial.logpmf(counts, alpha, total) - orders
    assert side_log_likelihoods(weights[None], data, tree)[0] == pytest.approx(expected)

    with pm.Model() as model:
        observe(given := pt.dmatrix(), data, tree)
    by_side = model.logp(sum=False)[0]
    total = rewrite_graph(model.logp(), include=["canonicalize", "stabilize"])  # as samplers do
    assert "gammaln" not in debugprint(total, file="str").lower()
    assert by_side.eval({given: weights}, mode="FAST_COMPILE") == pytest.approx(expected)
    assert total.eval({given: weights}, mode="FAST_COMPILE") == pytest.approx(expected.sum())


def test_the_basis_follows_the_data_but_the_prior_does_not():
    data = league_transitions(find_league("epl-2017"), built_in("zones"))
    tree = ChoiceTree.of(built_in("zones").allowed(data.states))
    basis, _, _ = contrasts(data, tree)
    same_fork = tree.fork == tree.fork[:, None]
    exchangeable = (np.eye(len(basis)) - same_fork / same_fork.sum(axis=1)) / 2
    np.testing.assert_allclose(basis @ basis.T, exchangeable, atol=1e-12)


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
    assert skipping.observed.lengths.to_numpy().tolist() == [["Reds", 3, 1, 0]]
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
    spec = PossessionAnalysis.of(tmp_path / "mine.toml", "epl-2017").spec
    assert spec.priors["sd_team_keep"].parameters == {"sigma": 0.2}
    assert copy.data_hash == PossessionAnalysis.of("zones", "epl-2017").data.data_hash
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
        data = PossessionAnalysis.of(name, league.name).data.observed
        assert data.counts[:, :, SHOT].sum() == data.lengths["shot"].sum()
        # A shot is lost only with a possession in which no action has a state.
        assert 0 <= shots - data.lengths["shot"].sum() <= shots / 1000


def test_the_bundled_counts_are_small():
    assert 0 < sum(path.stat().st_size for path in (BUNDLED / "automata").iterdir()) < 1_000_000


def test_real_events_give_the_bundled_counts(shared_data):
    events = read_events(shared_data / "wyscout" / "bundesliga-2017.zip")
    for name in COUNTED:
        counted = count_transitions(events, built_in(name))
        bundled = league_transitions(find_league("bundesliga-2017"), built_in(name))
        np.testing.assert_array_equal(bundled.counts, counted.counts)
        pd.testing.assert_frame_equal(bundled.sides, counted.sides)
        pd.testing.assert_frame_equal(bundled.lengths, counted.lengths)
