"""The clips that a match report lists, as one table for the video room."""

from collections.abc import Iterator

import pandas as pd

from bayesfoot.data.events.columns import KICK_OFF_MINUTES, PITCH_LENGTH
from bayesfoot.matchday import choices
from bayesfoot.matchday.build_up import BuildUp, phrase
from bayesfoot.matchday.story import Story
from bayesfoot.text import counted

COLUMNS = ["moment", "clock", "period", "time", "player", "note", "event", "duration"]
FATES = {
    "complete": "arrived",
    "intercepted": "was cut out",
    "out": "went out",
    "offside": "was offside",
}
THIRD = PITCH_LENGTH / 6  # m from the half-way line


def clock(period: float, time: float) -> str:
    """The match clock, with added time as in `45+2:07`. Empty where it isn't known."""
    if period not in KICK_OFF_MINUTES or pd.isna(time):
        return ""
    start, (minutes, seconds) = KICK_OFF_MINUTES[int(period)], divmod(int(max(time, 0)), 60)
    end = KICK_OFF_MINUTES.get(int(period) + 1)
    if end is not None and start + minutes >= end:
        return f"{end}+{start + minutes - end}:{seconds:02}"
    return f"{start + minutes}:{seconds:02}"


def minute(period: float, time: float) -> str:
    """As on a match sheet, where the first minute is 1 and added time is like `45+3`."""
    if not (shown := clock(period, time)):
        return ""
    normal, plus, last = shown.partition(":")[0].rpartition("+")
    return f"{normal}{plus}{int(last) + 1}"


def turnover_words(lost: pd.Series, is_ours: bool) -> tuple[str, str]:
    """How and where a row of `punished` was lost, and what came of it."""
    words = f"{lost['player']}: {lost['how']}" if pd.notna(lost["player"]) else f"A {lost['how']}"
    if pd.notna(lost["x"]):
        end = "our" if (lost["x"] < 0) == is_ours else "their"
        third = "the middle" if abs(lost["x"]) <= THIRD else end
        words += f", {'lost' if is_ours else 'won'} in {third} third"
    by = f" by {lost['shooter']}" if pd.notna(lost["shooter"]) else ""
    later = counted(max(round(lost["seconds"]), 1), "second")
    return words, f"{lost['result'].capitalize()}{by}, {later} later"


def goal_words(goal: pd.Series, story: Story) -> str:
    """How a row of `story.goals` came about: its kind, its move, any giveaway, and the assist."""
    parts = [goal["kind"].replace("_up", "-up").replace("_", " ").capitalize(), goal["how"]]
    if pd.notna(goal["giveaway"]):
        lost = story.turnovers.loc[goal["giveaway"]]
        words, _ = turnover_words(lost, lost["team"] == story.sides.index[0])
        seconds = counted(max(round(lost["seconds"]), 1), "second")
        parts.append(f"{words}, {seconds} before{' the foul' * (goal['kind'] == 'penalty')}")
    parts.append(f"Assist by {goal['assist']}" if pd.notna(goal["assist"]) else "")
    return ". ".join(filter(None, parts))


def clip_table(
    story: Story | None,
    added: pd.DataFrame | None,
    build_up: BuildUp | None,
    ledger: pd.DataFrame | None,
) -> pd.DataFrame:
    """`COLUMNS`, in the order of play. A `duration` runs to the move's shot or goal."""
    rows = [*_story(story), *_breaks(build_up), *_passes(added, ledger)]
    table = pd.DataFrame(rows, columns=[name for name in COLUMNS if name != "clock"])
    table["clock"] = [clock(*when) for when in table[["period", "time"]].to_numpy(float)]
    table = table.astype({"period": "Int64", "time": float, "clock": "str", "duration": float})
    table = table[COLUMNS].round({"time": 2, "duration": 2})
    return table.sort_values(["period", "time"], kind="stable", ignore_index=True)


def _story(story: Story | None) -> Iterator[tuple]:
    if story is None:
        return
    us = story.sides.index[0]
    for _, goal in story.goals.iterrows():
        side, words = "for" if goal["team"] == us else "against", goal_words(goal, story)
        period, start, scorer = goal[["period", "start", "scorer"]]
        yield f"goal {side}", period, start, scorer, words, None, goal["time"] - start
        if pd.notna(goal["foul_time"]):
            yield f"penalty {side}", period, goal["foul_time"], None, goal["how"], None, 0
    for _, lost in story.turnovers.iterrows():
        label = "we lost it" if lost["team"] == us else "we won it"
        note = ". ".join(turnover_words(lost, lost["team"] == us))
        yield label, *lost[["period", "time", "player"]], note, lost["event"], lost["seconds"]


def _breaks(build_up: BuildUp | None) -> Iterator[tuple]:
    for _, lost in build_up.clips.iterrows() if build_up else ():
        note = f"Lost {phrase(lost['zone'])}"
        yield "build-up broke", *lost[["period", "time", "player"]], note, lost["event"], 0


def _passes(added: pd.DataFrame | None, ledger: pd.DataFrame | None) -> Iterator[tuple]:
    chance = "Had a {p:.0%} chance of arriving, as meant"
    listed = [] if added is None else [("gained most", "Added {added:.3f} goals", added)]
    if ledger is not None:
        better = choices.better_pass_on(ledger)
        better = better.assign(
            best_target=better["best_target"].map(choices.called),
            fate=better["outcome"].map(FATES).fillna("has no result"),
        )
        # Nobody is blamed for a header or a clearance.
        lost = ledger.assign(passer=ledger["passer"].mask(ledger["is_forced"]))
        listed += [
            ("risked most", chance, choices.risked_most(ledger)),
            (
                "better pass on",
                "This pass {fate}. One to {best_target} was worth {margin:.3f} goals more",
                better,
            ),
            *((f"lost: {why}", chance, lost[lost["cause"] == why]) for why in choices.CAUSES),
        ]
    for label, note, passes in listed:
        for _, one in passes.iterrows():
            yield label, *one[["period", "time", "passer"]], note.format_map(one), one["pass"], 0
