"""A kick table as small as one that a user might type, and ways to spoil it."""

import pandas as pd
from pandas.testing import assert_frame_equal

SCENE = pd.DataFrame(
    [
        ("ball", None, None, -10.0, 5.0, 12.0, -3.0, None),
        ("passer", "Red 4", "Reds", -10.5, 5.0, 1.0, 0.0, 0),
        ("teammate", "Red 9", "Reds", 20.0, -8.0, 3.0, 0.5, 1),
        ("opponent", "Blue 5", "Blues", 25.0, 12.0, -2.0, 1.0, 0),
    ],
    columns=["role", "player", "team", "x", "y", "vx", "vy", "received"],
)
# The rows of pass "b" in `table()`.
BALL, PASSER, TEAMMATE, OPPONENT = 4, 5, 6, 7


def table(passes="abc", match="m"):
    scenes = [SCENE.assign(match=match, **{"pass": name}) for name in passes]
    return pd.concat(scenes, ignore_index=True)


def changed(row, **cells):
    rows = table().astype(object)
    for name, value in cells.items():
        rows[name] = rows.get(name, pd.Series(dtype=object))
        rows.loc[row, name] = value
    return rows


def assert_same(first, second):
    assert_frame_equal(first.passes, second.passes)
    assert_frame_equal(first.players, second.players)
