"""What is lost when a freeze frame names nobody and shows only those in view, as Markdown tables.

    python benchmarks/freeze_frames.py PFF_MATCH WORLD_CUP [MATCHES]

PFF_MATCH is one match of PFF's events, whose passes have both a labelled target and a direction.
The constants of `Aim` are fitted to it. WORLD_CUP is a folder of kick tables with labelled targets
but no directions, so each of its passes gets a simulated one: its target's, plus the error of a
random pass of that match with the same outcome and a like length. Every fourth match by id was kept
out of all choices; of the others, the first MATCHES are used (12 by default). kloppy's sample of
StatsBomb 360 is only scored. Extra time is left out, as it is from the fit.
"""

import json
import sys
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import kloppy
import numpy as np
import pandas as pd
from matplotlib.path import Path as Outline
from scipy.optimize import minimize
from scipy.special import logsumexp

from bayesfoot import passes, read_kicks
from bayesfoot.data.kicks.directions import (
    TEAMMATES,
    Aim,
    is_in_view,
    nearest_to_end,
    target_shares,
    to_line,
)
from bayesfoot.passing import scoring
from bayesfoot.passing.bundling import is_sound
from bayesfoot.passing.fits import meant_posterior
from bayesfoot.passing.models.meant import targets as unseen
from bayesfoot.passing.prediction import predictions
from bayesfoot.passing.selection import judged_passes

SAMPLE = Path(kloppy.__file__).parent / "tests" / "files" / "statsbomb_3788741_event.json"
PITCH = ("pitch_length", "pitch_width")
LENGTHS, BANDS = (10, 20), np.linspace(0, 1, 6)


def places(kicks):
    """Each player's, from the ball."""
    ball = (kicks.passes["x"] + 1j * kicks.passes["y"]).to_numpy()
    return (kicks.players["x"] + 1j * kicks.players["y"]).to_numpy() - ball[kicks.players["kick"]]


def ends(kicks):
    rows = kicks.passes
    return (rows["end_x"] - rows["x"] + 1j * (rows["end_y"] - rows["y"])).to_numpy()


def ahead(kicks, direction):
    ball, size = (kicks.passes[x] + 1j * kicks.passes[y] for x, y in ("xy", PITCH))
    return to_line(ball.to_numpy(), np.exp(1j * direction), size.to_numpy() / 2)


def labelled(kicks):
    kicks = judged_passes(kicks.take(is_sound(kicks)), needs_receiver=False)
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
    metres, balls = ahead(kicks, direction), kicks.passes
    for kick, rows in teammates(kicks):
        kept[kick] = is_in_view(at[rows], direction[kick])
        shares[rows] = target_shares(at[rows], direction[kick], TEAMMATES - len(rows), metres[kick])
    balls = balls.assign(end_x=balls["x"] + np.cos(direction), end_y=balls["y"] + np.sin(direction))
    guessed = replace(kicks, passes=balls, players=kicks.players.assign(intended=shares))
    return guessed.take(kept), kept


def fit_aim(kicks):
    kicks = filmed(kicks)
    at, direction, is_target = places(kicks), np.angle(ends(kicks)), kicks.players["intended"] == 1
    cases = [
        (kick, rows) for kick, rows in teammates(kicks) if is_in_view(at[rows], direction[kick])
    ]
    slots = np.array([np.pad(rows, (0, 10 - len(rows)), constant_values=-1) for _, rows in cases])
    chosen = is_target.to_numpy()[slots] & (slots >= 0)
    chosen = np.column_stack([chosen, ~chosen.any(axis=1)])  # or else, somebody out of view
    kept = [kick for kick, _ in cases]
    missing, metres = (slots < 0).sum(axis=1), ahead(kicks, direction)[kept]

    def weights(aim):
        found = aim.log_weights(at[slots], direction[kept, None])
        beyond = np.log(aim.unseen_weight(missing, metres) + 1e-12)
        return np.column_stack([np.where(slots >= 0, found, -np.inf), beyond])

    def loss(aim):
        return (logsumexp(weights(aim), axis=1) - weights(aim)[chosen]).mean()

    best = Aim(*np.exp(minimize(lambda logs: loss(Aim(*np.exp(logs))), np.log(Aim())).x))
    print(f"Fitted {Aim(*np.round(best, 3).tolist())}: log loss {loss(best):.3f}.")
    first = chosen[np.arange(len(cases)), weights(Aim()).argmax(axis=1)]
    print(f"In use: {loss(Aim()):.3f}, and {first.mean():.0%} of {len(cases)} targets come first.")
    end, named = ends(kicks), []
    for kick, rows in teammates(kicks):
        if kicks.passes["outcome"][kick] == "complete":
            nearest = nearest_to_end(at[rows], end[kick])
            received = kicks.players["received"]
            named.append(np.nan if nearest is None else 1.0 * received[rows[nearest]])
    print(f"Receivers: {np.isfinite(named).mean():.0%} named, {np.nanmean(named):.1%} rightly.\n")


def measure_unseen(kicks, posterior):
    """Of passes to targets out of view: their length, and the room that best fits their fate."""
    is_target = kicks.players["intended"] == 1
    target = places(kicks)[is_target]
    is_unseen = ~kicks.players["visible"][is_target].to_numpy(bool)
    guessed, kept = by_rule(kicks, np.angle(target))
    has_space = ahead(kicks, np.angle(target)) > unseen.LENGTH + unseen.INSIDE
    blind = guessed.take(is_unseen[kept])
    blind.players["intended"] *= 1e-6

    def loss(room):
        with patch.multiple(unseen, ROOM=room[0], LOG_ROOM_FORWARD=room[1]):
            p = posterior.chances(blind).complete[0]
        return -np.log(np.where(is_complete(blind), p, 1 - p)).mean()

    room = minimize(loss, [5, -0.5], method="Nelder-Mead", tol=0.01).x
    length = abs(target[kept & is_unseen & has_space]).mean()
    print(f"LENGTH {length:.0f}, ROOM {room[0]:.1f}, LOG_ROOM_FORWARD {room[1]:.1f}")


def check_unseen(sample):
    """StatsBomb states what the camera saw, which the rule doesn't read."""
    frames = json.loads(SAMPLE.with_name(SAMPLE.name.replace("event", "360")).read_bytes())
    area = {frame["event_uuid"]: np.reshape(frame["visible_area"], (-1, 2)) for frame in frames}
    logged = {event["id"]: event.get("pass") for event in json.loads(SAMPLE.read_bytes())}
    is_out = [
        not Outline(area[name]).contains_point(logged[name]["end_location"])
        for name in sample.passes["pass"]
    ]
    print(f"Meant for somebody out of view: {unseen.unseen_shares(sample).mean():.0%}.", end=" ")
    print(f"Ended out of view: {np.mean(is_out):.0%}.")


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
        f"| {scoring.auc(p, done):.3f} | {'; '.join(cells)} |"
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
            if some is rest:
                measure_unseen(kicks, posterior)
            compare(name, kicks, simulated_directions(kicks, source, rng), posterior)
    sample = judged_passes(passes.extract(events=SAMPLE), needs_receiver=False)
    print_scores("StatsBomb's sample", sample, posterior, "")
    check_unseen(sample)


if __name__ == "__main__":
    main(*sys.argv[1:])
