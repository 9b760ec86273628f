"""PFF FC: events, each with a freeze frame of both teams, and tracking from broadcast video."""

import pandas as pd

from bayesfoot.data.providers.common.feeds import Delivery, Feed, Provider, Reader
from bayesfoot.data.providers.common.freeze_frames import FreezeFrames
from bayesfoot.data.providers.pff import tracking
from bayesfoot.data.providers.pff.events import match_table
from bayesfoot.data.providers.pff.freeze_frames import framed_passes
from bayesfoot.data.providers.pff.log import Log
from bayesfoot.data.providers.pff.sheets import METADATA, ROSTERS

FRAMES = Feed("PFF frames", marks=("$.periodElapsedTime", "$.period"), match="$.gameRefId")
EVENTS = Feed(
    "PFF events", marks=("$.gameEventId", "$.gameEvents|$.possessionEvents"), match="$.gameId"
)


def _read(delivery: Delivery) -> pd.DataFrame:
    return match_table(Log(delivery))


def _read_freeze_frames(delivery: Delivery) -> FreezeFrames:
    log = Log(delivery)
    return FreezeFrames(match_table(log), framed_passes(log), log.sheet.players, log.pitch)


PROVIDER = Provider(
    "pff",
    events=(Reader(EVENTS, _read, (METADATA, ROSTERS)),),
    tracking=(Reader(FRAMES, tracking.read, (METADATA, ROSTERS)),),
    freeze_frames=(Reader(EVENTS, _read_freeze_frames, (METADATA, ROSTERS)),),
)
