"""What is lost when a freeze frame names nobody and shows only those in view, as Markdown tables.

    python benchmarks/freeze_frames.py PFF_MATCH WORLD_CUP [MATCHES]

PFF_MATCH is one match of PFF's events, whose passes have both a labelled target and a direction.
The constants of `Aim` are fitted to it. WORLD_CUP is a folder of kick tables with labelled targets
but no directions, so each of its passes gets a simulated one: its target's, plus the error of a
random pass of that match with the same outcome and a like length. Every fourth match by id was kept
out of all choices; of the others, the first MATCHES are used (12 by default). kloppy's sample of
StatsBomb 360 is only scored.
"""

import sys
from dataclasses import replace
from pathlib import Path

import kloppy
import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import logsumexp

from bayesfoot import passes, read_kicks
from bayesfoot.data.kicks.directions import Aim, is_in_view, nearest_to_end, target_shares
from bayesfoot.passing.fits import meant_posterior
from bayesfoot.passing.prediction import predictions
from bayesfoot.passing.scoring import metrics
from bayesfoot.passing.selection import judged_passes

SAMPLE = Path(kloppy.__file__).parent / "tests" / "files" / "statsbomb_3788741_event.json"
LENGTHS, BANDS = (10, 20), np.linspace(0, 1, 6)


def places(kicks):
    """Each player's, from the ball."""
    ball = (kicks.passes["x"] + 1j * kicks.passes["y"]).to_numpy()
    return (kicks.players["x"] + 1j * kicks.players["y"]).to_numpy() - ball[kicks.players["kick"]]


def ends(kicks):
    rows = kicks.passes
    return (rows["end_x"] - rows["x"] + 1j * (rows["end_y"] - rows["y"])).to_numpy()


def labelled(kicks):
    kicks = judged_passes(kicks, needs_receiver=False)
    return kicks.take(kicks.players["kick"][kicks.players["intended"] == 1].to_numpy())


def filmed(kicks):
    players = kicks.players
    seen = players["visible"].to_numpy(bool) | (players["role"] == "passer")
    return replace(kicks, players=players[seen].reset_index(drop=True))


def teammates(kicks):
    """For each pass that has any: its number, and their rows."""
    ours = kicks.players[kicks.players["role"] == "teammate"]
    return [(kick, rows.to_numpy()) for kick, rows in ours.groupby("kick").groups.items()]


def by_rule(kicks, direction):
    """The passes that a 360 frame would keep, with its `intended`; and which those are."""
    kicks = filmed(kicks)
    at, shares, kept = places(kicks), np.zeros(len(kicks.players)), np.zeros(len(kicks), bool)
    for kick, rows in teammates(kicks):
        kept[kick] = is_in_view(at[rows], direction[kick])
        shares[rows] = target_shares(at[rows], direction[kick])
    return replace(kicks, players=kicks.players.assign(intended=shares)).take(kept), kept


def fit_aim(kicks):
    kicks = filmed(kicks)
    at, direction, is_target = places(kicks), np.angle(ends(kicks)), kicks.players["intended"] == 1
    cases = [(kick, rows) for kick, rows in teammates(kicks) if is_target[rows].any()]
    slots = np.array([np.pad(rows, (0, 10 - len(rows)), constant_values=-1) for _, rows in cases])
    chosen = is_target.to_numpy()[slots] & (slots >= 0)

    def weights(aim):
        found = aim.log_weights(at[slots], direction[[kick for kick, _ in cases], None])
        return np.where(slots >= 0, found, -np.inf)

    def loss(aim):
        return (logsumexp(weights(aim), axis=1) - weights(aim)[chosen]).mean()

    best = Aim(*np.exp(minimize(lambda logs: loss(Aim(*np.exp(logs))), np.log(Aim())).x))
    print(f"Fitted {Aim(*np.round(best, 3).tolist())}: log loss {loss(best):.3f}.")
    first = chosen[np.arange(len(cases)), weights(Aim()).argmax(axis=1)]
    print(f"In use: {loss(Aim()):.3f}, and {first.mean():.0%} of {len(cases)} targets come first.")
    end, named = ends(kicks), []
    for kick, rows in teammates(kicks):
        if kicks.passes["outcome"][kick] == "complete":
            him = nearest_to_end(at[rows], end[kick])
            named.append(np.nan if him is None else 1.0 * kicks.players["received"][rows[him]])
    print(f"Receivers: {np.isfinite(named).mean():.0%} named, {np.nanmean(named):.1%} rightly.\n")


def simulated_directions(kicks, source, rng):
    def kinds(some):
        target = places(some)[some.players["intended"] == 1]
        return target, 2 * np.digitize(abs(target), LENGTHS) + is_complete(some)

    (known, pools), (target, kind) = kinds(source), kinds(kicks)
    errors, direction = np.angle(ends(source) / known), np.angle(target)
    for one in np.unique(kind):
        drawn = rng.choice(errors[pools == one], (kind == one).sum())
        direction[kind == one] += drawn * rng.choice([-1, 1], len(drawn))
    return direction


def is_complete(kicks):
    return (kicks.passes["outcome"] == "complete").to_numpy()


def print_scores(name, kicks, posterior, kept="all"):
    p, done = predictions(kicks, posterior).passes["p"].to_numpy(), is_complete(kicks)

    def loss(chance):
        return -np.log(np.where(done, chance, 1 - chance)).mean()

    bands = pd.DataFrame({"p": p, "done": done}).groupby(pd.cut(p, BANDS), observed=True)
    cells = [f"{b['p'].mean():.2f} / {b['done'].mean():.2f} ({len(b):,})" for _, b in bands]
    print(
        f"| {name} | {len(p):,} | {kept} | {p.mean():.3f} / {done.mean():.3f} "
        f"| {p[done].mean():.3f}, {p[~done].mean():.3f} | {loss(done.mean()):.3f} | {loss(p):.3f} "
        f"| {metrics.auc(p, done):.3f} | {'; '.join(cells)} |"
    )


def compare(name, kicks, direction, posterior):
    guessed, kept = by_rule(kicks, direction)
    done = is_complete(kicks)
    shares = f"{kept[done].mean():.1%}, {kept[~done].mean():.1%}"
    print_scores(f"{name}: labelled targets", kicks, posterior)
    print_scores("labelled targets, the passes kept", kicks.take(kept), posterior, shares)
    print_scores("in view, by direction", guessed, posterior, shares)


def main(match, cup, others=12):
    posterior, rng = meant_posterior().mean(), np.random.default_rng(0)
    source = labelled(read_kicks(passes.extract(events=match)))
    source = source.take(abs(ends(source)) > 0)
    fit_aim(source)
    print(
        "| | passes | kept: complete, failed | predicted / completed | mean chance: complete, "
        "failed | base rate | log loss | AUC | in each band, predicted / completed (passes) |"
    )
    compare("the PFF match, real directions", source, np.angle(ends(source)), posterior)
    files = sorted(Path(cup).glob("*.parquet"), key=lambda file: file.stem)
    rest = [file for file in files if file not in files[3::4]][: int(others)]
    for name, some in (("chosen on", rest), ("reserved", files[3::4])):
        if some:
            kicks = labelled(read_kicks(some))
            compare(name, kicks, simulated_directions(kicks, source, rng), posterior)
    sample = judged_passes(passes.extract(events=SAMPLE), needs_receiver=False)
    print_scores("StatsBomb's sample", sample, posterior, "")


if __name__ == "__main__":
    main(*sys.argv[1:])
