"""Signality: a file of frames for each period, with the match's metadata and its venue."""

from itertools import permutations

from bayesfoot.data.events.columns import Pitch
from bayesfoot.data.notices import refusal
from bayesfoot.data.providers.feeds import Delivery, Feed, Reader
from bayesfoot.data.providers.frames import Frames, home_and_away, lines_of
from bayesfoot.data.providers.records import Record
from bayesfoot.data.tracking.match import Tracking

FRAMES = Feed("Signality frames", ("$.match_time", "$.home_team", "$.away_team"), scope="part")
METADATA = Feed("Signality metadata", ("$.team_home_name|$.team_home_players",), match="$.id")
VENUE = Feed("Signality venue information", ("$.pitch_size",), scope="season")

_GOALKEEPER = 1
_LONGEST_MATCH, _SAME_KICK_OFF = 5 * 3600, 60  # s between two kick-offs


def read_frames(delivery: Delivery, pitch: Pitch | None) -> Tracking:
    metadata, venues = delivery.record(METADATA), delivery.lookup(VENUE, _venue)
    names = metadata.text("team_home_name"), metadata.text("team_away_name")
    frames, kick_offs = Frames(sheet := home_and_away(delivery.sheet(), *names)), {}
    venue = metadata.text("venueId") or (next(iter(venues)) if len(venues) == 1 else "")
    sheet.pitch = venues.get(venue) or venues.get("")
    for side in sheet.teams:
        for one in metadata.each(f"team_{side}_players"):
            sheet.add_player(None, one.text("name"), one.text("jersey_number"), team=side)
    for file in delivery.files[FRAMES]:
        with lines_of(file, as_json=True) as lines:
            for frame in lines:
                time, ball = frame["match_time"] / 1000, (frame.get("ball") or {}).get("position")
                if time < 0 or not (frame["home_team"] or frame["away_team"]):
                    continue
                if frame.get("utc_time"):
                    kick_offs[file.place, frame["phase"]] = frame["utc_time"] / 1000 - time
                frames.begin(frame["phase"], time, ball, frame.get("state") in ("running", None))
                for side in sheet.teams:
                    for one in frame[f"{side}_team"] or ():
                        role = "goalkeeper" if one.get("role") == _GOALKEEPER else None
                        frames.see(one.get("position"), side, None, one.get("jersey_number"), role)
    # The frames state no match, so only their clocks can show that two don't belong together.
    for ours, theirs in permutations(kick_offs, 2):
        most = _SAME_KICK_OFF if ours[1] == theirs[1] else _LONGEST_MATCH
        if kick_offs[theirs] - kick_offs[ours] > most:
            advice = "Put each match's frames and metadata in a folder of its own"
            raise refusal(ours[0], f"this and {theirs[0]} are of different matches. {advice}")
    return frames.tracking(pitch)


def _venue(venue: Record) -> dict[str, Pitch | None]:
    return {venue.text("id") or "": venue.pitch("pitch_size.0", "pitch_size.1")}


READERS = [Reader("tracking", FRAMES, read_frames, (METADATA, VENUE))]
