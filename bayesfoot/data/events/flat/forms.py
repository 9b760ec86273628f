"""Whose flat table of events a header shows."""

from collections.abc import Collection

from bayesfoot.data.events.columns import COLUMNS
from bayesfoot.data.tables.columns import Column

# A form's header has one of the names in each group.
_MARKS = {
    "kloppy": (
        "event_type type",
        "period_id period",
        "timestamp time",
        "team_id team",
        "period_id ball_owning_team set_piece_type coordinates_x",
        "event_type set_piece_type",
    ),
    "statsbombpy": (
        "type type.name",
        "team team.name",
        "period",
        "timestamp minute",
        "location possession_team play_pattern pass_outcome pass_type pass.outcome.name",
    ),
    "metrica": ("team", "type", "subtype", "start_time_[s] start_frame"),
    "whoscored": (
        "minute expandedminute expanded_minute",
        "type type.displayname type_display_name",
        "teamid outcometype outcome_type outcometype.displayname is_touch",
    ),
}
_OWN_TABLE = "a table with the columns match, period, time (seconds into the period), team and type"
UNREAD = {
    "metrica": "this is Metrica's CSV of events, which isn't read: it names neither the match nor "
    f"the teams. Give Metrica's JSON events with their metadata, or {_OWN_TABLE}",
    "whoscored": "this looks like WhoScored's events, which aren't read. Give the Opta F24 or "
    f"Stats Perform MA3 files of the match, or {_OWN_TABLE}",
}
HEADINGS = (
    *COLUMNS,
    *(
        Column(name, "text")
        for name in sorted(
            {name for marks in _MARKS.values() for group in marks for name in group.split()}
            - {column.name for column in COLUMNS}
        )
    ),
)


def flat_form(header: Collection[str]) -> str | None:
    """None for our own table, whatever other columns it has kept."""
    names = set(header)
    for form, marks in _MARKS.items():
        is_ours = {"match", "period", "time", "team", "type"} <= names and form != "kloppy"
        if not is_ours and all(names & set(group.split()) for group in marks):
            return form
    return None
