"""Second Spectrum: a frame a line, with metadata as XML, as JSON of two ages, or both."""

import re

from bayesfoot.data.events.columns import Pitch
from bayesfoot.data.providers import tracab
from bayesfoot.data.providers.feeds import Delivery, Feed, Reader
from bayesfoot.data.providers.frames import Frames, home_and_away, lines_of
from bayesfoot.data.tracking.match import Tracking

FRAMES = Feed("Second Spectrum frames", marks=("$.frameIdx", "$.gameClock", "$.homePlayers"))
METADATA = Feed(
    "Second Spectrum metadata",
    marks=("$.pitchLength|$.data.pitchLength", "$.homePlayers|homeTeam.players"),
    match="$.ssiId|$.data.id|$.id",
)


def read_frames(delivery: Delivery, pitch: Pitch | None) -> Tracking:
    """The newer JSON has teams, inside `data`. The older has `homePlayers` and `awayPlayers`."""
    metadata = delivery.record(METADATA, optional=tracab.METADATA in delivery.files)["data|"]
    # As in 'HOME - AWAY : 2024-3-2'. A name may have a hyphen of its own.
    teams = (metadata.text("description") or "").partition(":")[0].strip()
    names = re.split(r"\s+-\s+" if " - " in teams else "-", teams)
    sheet = home_and_away(delivery.sheet(), *(names if len(names) == 2 else ("", "")))
    sheet.pitch, frames = metadata.pitch("pitchLength", "pitchWidth"), Frames(sheet)
    if not metadata:  # beside the JSON, XML may be Tracab's, of another match
        sheet.pitch = tracab.pitch_in(delivery.record(tracab.METADATA))
    for side in sheet.teams:
        for one in metadata.each(f"{side}Players|{side}Team.players"):
            about = one.text("name"), one.text("number"), one.text("position")
            key = sheet.add_player(one.text("optaId|externalIds.optaId|ssiId|id"), *about, side)
            sheet.aliases |= {other: key for other in one.texts("ssiId", "id") if other and key}
    with lines_of(delivery.file, as_json=True) as lines:
        for frame in lines:
            ball = (frame.get("ball") or {}).get("xyz")
            frames.begin(frame["period"], frame["gameClock"], ball, frame.get("live") is not False)
            for side in sheet.teams:
                for one in frame[f"{side}Players"] or ():
                    frames.see(one.get("xyz"), side, one.get("playerId"), one.get("number"))
    return frames.tracking(pitch)


READERS = [Reader("tracking", FRAMES, read_frames, (tracab.METADATA, METADATA))]
