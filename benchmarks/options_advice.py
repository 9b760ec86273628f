"""Holds options, advice and blame against what happened, and against PFF's analysts.

    python benchmarks/options_advice.py FRAMES TRACKED INTENDED.csv [FOLDER_FOR_PICTURES]

The first three are as for `bayesfoot bundle meant`. Every fourth World Cup match by id was kept out
of all choices. The bundled fit has seen every pass's outcome, but no grade or better option.
The pictures are contact sheets of the 20 largest regrets.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from bayesfoot.matchday.passing import EVENS, LEAST_MARGIN, SAFE, causes
from bayesfoot.passing.bundling import is_sound, open_passes
from bayesfoot.passing.measures.decisions import doubts, is_advisable, is_forced, pass_decisions
from bayesfoot.passing.measures.options import Models, RatedOptions
from bayesfoot.passing.measures.value.table import pass_values
from bayesfoot.passing.models.protocol import in_batches
from bayesfoot.passing.situations import Scenes, contenders
from bayesfoot.reporting.figures import pitch

KEY = ["match", "pass"]


def show(title: str, table: pd.DataFrame | pd.Series) -> None:
    print(f"\n{title}\n{table.round(3).to_string()}")


def labels(frames: Path) -> pd.DataFrame:
    columns = [*KEY, "role", "player", "grade", "better_option"]
    table = pd.concat(pd.read_parquet(file, columns=columns) for file in frames.glob("*.parquet"))
    return table.astype(dict.fromkeys([*KEY, "player"], "str"))


def played(kicks, models: Models) -> pd.DataFrame:
    """Each pass's decision, with what came of it, and the worth that it `left` its side with."""

    def left(batch: np.ndarray) -> np.ndarray:
        values = pass_values(kicks.take(batch), models.meant, models.state_value)
        return (values["added"] + values["value"] - values["gain"]).to_numpy()

    passes = kicks.passes
    cup = sorted(passes["match"][passes["vx"].isna()].unique())
    data = np.where(passes["match"].isin(cup[3::4]), "cup, reserved", "cup, others")
    return pass_decisions(kicks, models).assign(
        data=np.where(passes["vx"].isna(), data, "A-League"),
        outcome=passes["outcome"],
        arrived=passes["outcome"] == "complete",
        is_forced=is_forced(Scenes.of(kicks)),
        left=np.concatenate(list(in_batches(left, len(kicks)))),
    )


def every_option(kicks, models: Models) -> pd.DataFrame:
    """As `passes options` rates them, and the offside ones too."""

    def rated(batch: np.ndarray) -> pd.DataFrame:
        found = RatedOptions.of(part := kicks.take(batch), models)
        return part.passes.loc[found.lanes.kick, KEY].assign(
            target=contenders(part)["player"].array[found.lanes.row],
            p_typical=found.p,
            value_typical=found.value,
            p_choice=found.p_choice,
            tried=found.is_tried,
            advisable=is_advisable(found),
            offside=found.is_offside,
        )

    return pd.concat(in_batches(rated, len(kicks)), ignore_index=True)


def doubted(kicks, models: Models, passes: pd.DataFrame) -> None:
    """Extra time's names are known to be swapped in three matches, and the rest mostly right."""

    def found(batch: np.ndarray) -> pd.DataFrame:
        options = RatedOptions.of(part := kicks.take(batch), models)
        shares = models.meant.targets(part, Scenes.of(part), hindsight=True)
        share = shares[options.lanes.kick, options.lanes.slot]
        chosen = pd.Series(share).groupby(options.lanes.kick).idxmax().to_numpy()
        return doubts(part, options, chosen, share[chosen]).rename(index=batch.item)

    table = pd.concat(in_batches(found, len(kicks))).assign(advised=passes["regret"].notna())
    is_swapped = ~is_sound(kicks) & passes["match"].isin(["10506", "10510", "10511"])
    show("Doubts", table.groupby(passes["data"].mask(is_swapped, "swapped names")).mean().T)


def against_the_analysts(options: pd.DataFrame, marked: pd.DataFrame) -> None:
    """Where they marked the pass's own target, there is nothing to compare."""
    table = options.merge(marked[[*KEY, "player"]])
    is_marked = table["target"] == table["player"]
    print(f"{is_marked.sum()} marked; {(is_marked & table['is_played']).sum()} are the target")
    own = table[table["is_played"] & ~is_marked]
    table = table[~table["is_played"]].merge(
        own[[*KEY, "value_typical", "offside"]], on=KEY, suffixes=("", "_played")
    )
    table["wins"] = table["value_typical"] > table["value_typical_played"]
    table["marked"] = table["target"] == table["player"]
    onside = table[~table["offside"] & ~table["offside_played"]]
    for name, rows in {"all": table, "onside, as in `passes options`": onside}.items():
        both = pd.concat([rows, rows.assign(data="cup")])
        shares = both.groupby(["data", "marked"])["wins"].agg(["size", "mean"]).unstack()
        show(f"Options that outvalue the pass played: {name}", shares)


def support(options: pd.DataFrame) -> None:
    own = options[options["is_played"]]
    show("Played passes that are `tried`", own.groupby("data")["tried"].mean())
    show("All options that are", options.groupby("data")["tried"].mean())
    bands = pd.cut(own["p_choice"], [0, 0.02, 0.05, 0.1, 0.2, 1])
    show("Played passes, by their chance of being picked", own.groupby(bands).apply(as_said))


def as_said(rows: pd.DataFrame) -> pd.Series:
    """Values are in goals for 100 passes."""
    weights = rows["weight"] if "weight" in rows else pd.Series(1, rows.index)
    means = rows[["p_typical", "arrived", "value_typical", "left"]].mul(weights, axis=0).sum()
    error = np.sqrt(((weights * (rows["left"] - rows["value_typical"])) ** 2).sum())
    means = pd.concat([means, pd.Series({"error": error})]) / weights.sum()
    return pd.concat([pd.Series({"passes": len(rows)}), means * [1, 1, 100, 100, 100]])


def winners_curse(options: pd.DataFrame) -> None:
    """The best option is the same whichever is played, so those that were played can test it.

    Weighted by the odds against being picked, they stand for the ones that are advised.
    """
    is_open = options["advisable"] & ~options["is_forced"]
    table = options[is_open].sort_values("value_typical", ascending=False)
    usual = options.assign(part=options.eval("value_typical * p_choice")).groupby(KEY)["part"].sum()
    best = table.drop_duplicates(KEY).join(usual, on=KEY)
    best = best.assign(lead=best["value_typical"] - best["part"], weight=1 / best["p_choice"] - 1)
    own = best[best["is_played"]]
    show("The best option, where it was played", own.groupby("data").apply(as_said))
    bands = pd.cut(own["lead"], [-1, LEAST_MARGIN, 0.005, 0.01, 0.02, 1])
    show("The same, by its lead over the usual choice", own.groupby(bands).apply(as_said))


def blame(passes: pd.DataFrame, grades: pd.DataFrame) -> None:
    struck = passes.dropna(subset="execution")
    show("Execution, in goals for 100", 100 * struck["execution"].agg(["mean", "sem", "std"]))
    fifths = struck.groupby(pd.qcut(struck["execution"], 5, labels=False))
    show("By fifth of execution", fifths[["p_chosen", "p", "arrived"]].mean())
    for name in ("execution", "regret"):
        rows = struck.dropna(subset=name)
        halves = rows.groupby(["player", rows.groupby("player").cumcount() % 2])[name]
        means = halves.mean().where(halves.size() >= 8).unstack().dropna()
        print(f"{name}, odd against even passes of {len(means)} players: {means.corr()[0][1]:.2f}")
    tracked = passes[passes["data"] == "A-League"]
    as_if_lost = causes(tracked.assign(outcome="intercepted"))
    table = tracked.groupby(as_if_lost)["arrived"].agg(passes="size", arrived="mean")
    table["share of losses"] = causes(tracked).value_counts(normalize=True)
    show("Passes by the cause that a loss would be given", table)
    lost = passes[~passes["arrived"]].merge(grades)
    bands = pd.cut(lost["p_chosen"], [0, EVENS, SAFE, 1])
    marked_down = (lost["grade"] < 0).groupby([lost["data"], bands]).agg(["size", "mean"])
    show("Lost passes that the analysts marked down, by `p_chosen`", marked_down)


def contact_sheet(kicks, regrets: pd.DataFrame, path: Path) -> None:
    """Black is the pass that was played, and green the one advised."""
    figure = Figure(figsize=(20, 16), layout="constrained")
    for ax, (number, one) in zip(figure.subplots(4, 5).flat, regrets.iterrows(), strict=True):
        kick = kicks.take([number])
        players, ball = kick.players, kick.passes.iloc[0]
        ours = players[players["role"] == "teammate"].set_index("player")
        ends = ours.loc[[one["target"], one["best_target"]], ["x", "y"]].to_numpy(float)
        shown = np.vstack([ends, (one["x"], one["y"])])
        pitch.draw_pitch(ax, ball["pitch_length"], ball["pitch_width"], shown, 1.1)
        colours = players["role"].map({"passer": "k", "teammate": "C0", "opponent": "C1"})
        pitch.draw_players(ax, players.assign(colour=colours))
        for end, colour in zip(ends, "kg", strict=True):
            ax.plot(*np.c_[shown[-1], end], colour, linewidth=2)
        chances = f"{one['p_chosen']:.0%} against {one['p_best']:.0%}"
        ax.set_title(f"{one['regret']:.3f}: {chances}, {ball['type']}, {one['outcome']}")
    figure.savefig(path, dpi=80)


def main(frames: str, tracked: str, intended: str, folder: str | None = None) -> None:
    kicks = open_passes(Path(frames), Path(tracked), Path(intended))
    models = Models.of(None, "epl-2017", 0, None)
    models = models._replace(meant=models.meant.mean())
    passes, given = played(kicks, models), labels(Path(frames))
    is_tracked = passes["data"] == "A-League"
    passes.loc[is_tracked, "p"] = models.struck.mean().chances(kicks.take(is_tracked)).complete[0]
    known = [*KEY, "data", "target", "arrived", "left", "is_forced"]
    options = every_option(kicks, models)
    options = options.merge(passes[known], on=KEY, suffixes=("", "_played"))
    options["is_played"] = options["target"] == options["target_played"]

    against_the_analysts(options, given[given["better_option"] == 1])
    options = options[~options["offside"]]
    support(options)
    winners_curse(options)
    blame(passes, given.loc[given["role"] == "ball", [*KEY, "grade"]])
    doubted(kicks, models, passes)
    for name, rows in {"aleague": is_tracked, "cup": ~is_tracked}.items() if folder else ():
        regrets = passes[rows].nlargest(20, "regret")
        contact_sheet(kicks, regrets, Path(str(folder), f"regrets-{name}.png"))


if __name__ == "__main__":
    main(*sys.argv[1:])
