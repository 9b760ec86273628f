"""SkillCorner: tracking from broadcast video, in its older form (`data`) and its newer."""

from collections import Counter

from bayesfoot.data.events.columns import KICK_OFF_SECONDS, Pitch
from bayesfoot.data.notices import listed, tell
from bayesfoot.data.providers.feeds import Delivery, Feed, Reader
from bayesfoot.data.providers.frames import Frames, axes, lines_of
from bayesfoot.data.tracking.match import Tracking
from bayesfoot.text import counted

FRAMES = Feed("SkillCorner frames", marks=("$.frame", "$.period", "$.player_data|$.data"))
MATCH_DATA = Feed(
    "SkillCorner match data",
    marks=("$.home_team", "$.pitch_length|$.players.trackable_object"),
    match="$.id",
)

_OBJECT, _GROUP = "trackable_object", "group_name"
_BALL = 55  # its object, where the match data doesn't say


def read_frames(delivery: Delivery, pitch: Pitch | None) -> Tracking:
    match = delivery.record(MATCH_DATA).need("home_team.id", "away_team.id", "players")
    frames, strangers, known = Frames(sheet := delivery.sheet()), Counter[object](), 0
    sheet.pitch = match.pitch("pitch_length", "pitch_width")
    # Each one's team, id, shirt and role, by each of the ways in which a frame may name them.
    people: dict[object, tuple[str | None, str | None, None, str | None]] = {}
    for side in ("home", "away"):
        team = sheet.add_team(match.text(f"{side}_team.id"), match.text(f"{side}_team.name"))
        people |= {f"{side} {group}": (team, None, None, group) for group in ("team", "goalkeeper")}
    for one in (one for one in match.each("players") if one.text("team_id") in sheet.teams):
        name = one.joined("first_name", "last_name")
        about = one.text("number"), one.text("player_role.acronym"), one.text("team_id")
        who = about[-1], sheet.add_player(one.text(f"id|{_OBJECT}"), name, *about), None, None
        people |= {(way, one.integer(way)): who for way in ("id", _OBJECT) if one[way]}
    ball_id = match.integer(f"ball.{_OBJECT}") or _BALL
    others = {ball_id, None, *(referee.integer(_OBJECT) for referee in match.each("referees"))}
    with lines_of(delivery.file, as_json=True) as lines:
        for frame in lines:
            targets = frame.get("player_data") or frame.get("data")
            if frame["period"] is None or not targets:
                continue
            balls = [t for t in targets if t.get(_OBJECT) == ball_id or t.get(_GROUP) == "balls"]
            # The clock runs on through the match.
            clock = reversed((frame.get("time") or frame["timestamp"]).split(":"))
            time = sum(float(part) * 60**n for n, part in enumerate(clock))
            time -= KICK_OFF_SECONDS.get(frame["period"], 0)
            frames.begin(frame["period"], time, axes(frame.get("ball_data") or balls))
            for seen in targets:
                key, thing, group = seen.get("player_id"), seen.get(_OBJECT), seen.get(_GROUP)
                person = people.get(("id", key)) or people.get((_OBJECT, thing))
                if person := person or people.get((group or "").replace("_", " ")):
                    known += 1
                    is_seen = False not in (seen.get("is_detected"), seen.get("is_visible"))
                    frames.see((seen.get("x"), seen.get("y")), *person, visible=is_seen)
                elif key or (thing not in others and not group):
                    strangers[key or thing] += 1
    if strangers:
        lacks = f"lacks {counted(len(strangers), 'player')} ({listed(strangers, 5)})"
        if strangers.total() > known / 4:
            raise match.fault(f"it {lacks} of {delivery.place}, and may be another match's")
        tell(f"{delivery.place}: {match.place} {lacks}, who are left out, as of no known team.")
    return frames.tracking(pitch)


READERS = [Reader("tracking", FRAMES, read_frames, (MATCH_DATA,))]
