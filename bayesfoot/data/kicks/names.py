"""One name for each team and each player, through all the kick tables given."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import pandas as pd

from bayesfoot.data.names import usual_spellings
from bayesfoot.data.notices import tell
from bayesfoot.data.tables.reading import Table

NAMED = ["match", "team", "player", "player_id"]
_PERSON = ["team", "player", "player_id"]


def roster(rows: pd.DataFrame) -> pd.DataFrame:
    """Who appears in each match, with '' for what isn't stated."""
    return rows[NAMED].drop_duplicates().astype("str").fillna("")


@dataclass(frozen=True, eq=False)
class Names:
    """`teams` gives each other spelling its usual one. `namesakes` are (team, player, id)."""

    teams: dict[str, str]
    namesakes: list[tuple[str, str, str]]

    @classmethod
    def among(cls, rosters: Iterable[pd.DataFrame]) -> "Names":
        people = pd.concat(rosters, ignore_index=True)
        counts = people["team"].value_counts(sort=False)
        teams = usual_spellings(counts.sort_values(ascending=False, kind="stable").index)
        for other, usual in teams.items():
            tell(f"The team '{other}' is taken to be '{usual}'.")
        namesakes = _namesakes(people.assign(team=people["team"].replace(teams)))
        if namesakes:
            labels = ", ".join(f"{player} ({id_})" for _, player, id_ in namesakes)
            tell(f"Namesakes are told apart by their ids: {labels}.")
        return cls(teams, namesakes)

    def put_right(self, table: Table) -> Table:
        rows = table.rows
        if self.teams:
            teams = rows["team"].astype("str").replace(self.teams)
            rows = rows.assign(team=teams.astype("category"))
        if self.namesakes:
            people = rows[_PERSON].astype("str").fillna({"team": ""})
            shares_name = pd.MultiIndex.from_frame(people).isin(self.namesakes)
            labels = people["player"] + " (" + people["player_id"] + ")"
            rows = rows.assign(player=people["player"].mask(shares_name, labels).astype("category"))
        return replace(table, rows=rows)


def _namesakes(people: pd.DataFrame) -> list[tuple[str, str, str]]:
    people = people[(people["player"] != "") & (people["player_id"] != "")].drop_duplicates()
    in_match = people.duplicated(["match", "team", "player"], keep=False)
    by_name = people.groupby(["team", "player"])
    has_two_ids = by_name["player_id"].transform("nunique") > 1
    # Where most of a team's ids change between matches, they are each match's or provider's own.
    recurs = (by_name["match"].transform("nunique") > 1) & (people["team"] != "")
    changing = has_two_ids[recurs].groupby(people["team"]).mean()
    ids_last = people["team"].map(changing) < 0.5
    found = people.loc[in_match | (has_two_ids & ids_last), _PERSON].drop_duplicates()
    return list(found.itertuples(index=False, name=None))
