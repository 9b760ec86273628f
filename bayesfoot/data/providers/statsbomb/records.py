"""The parts of StatsBomb's files that we use."""

from msgspec import field

from bayesfoot.data.providers.common.records import Id, Record

type Location = list[float | None]


class Term(Record):
    """A word of StatsBomb's vocabulary. Flat tables keep its name but not its number."""

    name: str


class Entity(Record):
    id: Id | None = None
    name: str | None = None


class Detail(Record):
    """What an event has under its type's own key, such as `pass` or `duel`."""

    type: Term | None = None
    outcome: Term | None = None
    card: Term | None = None
    body_part: Term | None = None
    height: Entity | None = None
    recipient: Entity | None = None
    replacement: Entity | None = None
    end_location: Location | None = None
    statsbomb_xg: float | None = None
    advantage: bool | None = None
    aerial_won: bool | None = None
    cross: bool | None = None
    in_chain: bool | None = None
    permanent: bool | None = None
    recovery_failure: bool | None = None
    saved_off_target: bool | None = None
    saved_to_post: bool | None = None


class Slot(Record):
    player: Entity | None = None
    position: Entity | None = None
    jersey_number: Id | None = None


class Tactics(Record):
    lineup: list[Slot] | None = None


class Event(Record):
    type: Term
    id: Id | None = None
    index: int | None = None
    period: int | None = None
    timestamp: str | None = None
    duration: float | None = None
    team: Entity | None = None
    player: Entity | None = None
    position: Entity | None = None
    location: Location | None = None
    out: bool | None = None
    tactics: Tactics | None = None
    pass_: Detail | None = field(default=None, name="pass")
    fifty_fifty: Detail | None = field(default=None, name="50_50")
    bad_behaviour: Detail | None = None
    ball_recovery: Detail | None = None
    clearance: Detail | None = None
    dribble: Detail | None = None
    duel: Detail | None = None
    foul_committed: Detail | None = None
    goalkeeper: Detail | None = None
    injury_stoppage: Detail | None = None
    interception: Detail | None = None
    miscontrol: Detail | None = None
    player_off: Detail | None = None
    shot: Detail | None = None
    substitution: Detail | None = None

    @property
    def name(self) -> str:
        return self.type.name.lower()

    @property
    def detail(self) -> Detail:
        key = _DETAILS.get(self.name) or self.name.replace(" ", "_")
        found = getattr(self, key) if key in self.__struct_fields__ else None
        return found if isinstance(found, Detail) else Detail()


# The other types' details are under their own names.
_DETAILS = {"pass": "pass_", "50/50": "fifty_fifty", "goal keeper": "goalkeeper"}


class Member(Record):
    player_id: Id | None = None
    player_name: str | None = None
    player_nickname: str | None = None
    jersey_number: Id | None = None


class Squad(Record):
    team_id: Id | None = None
    team_name: str | None = None
    lineup: list[Member | None] | None = None


class HomeTeam(Record):
    home_team_id: Id | None = None
    home_team_name: str | None = None


class Fixture(Record):
    match_id: Id | None = None
    match_date: str | None = None
    home_team: HomeTeam | str | None = None


def word(term: Term | Entity | None) -> str:
    """Its name in lower case, as capitals differ between versions of the format."""
    return (term.name or "").lower() if term else ""
