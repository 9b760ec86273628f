"""The providers' tracking files: how each is recognised, paired with its companions and opened."""

import io
import re
import warnings
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from bayesfoot.data.event_markup import read_markup, unpadded
from bayesfoot.data.tracking_files import TrackingFile
from bayesfoot.errors import InputError
from bayesfoot.text import printable

if TYPE_CHECKING:
    from kloppy.domain import TrackingDataset

# What the head of each kind of file has.
SIGNATURES = {
    "Tracab frames": rb'\A\d+:(-?\d+,){5}|"FrameData"',
    "XML or JSON metadata": rb"fPitchXSizeMeters|PitchLongSide",
    "Second Spectrum frames": rb'"frameIdx"',
    "JSON metadata": rb'(?s)\A(?=.*"pitchLength").*"homePlayers"',
    "SkillCorner frames": rb'(?s)\A(?=.*"possession")(?=.*"frame").*"(player_)?data"',
    "match data": rb'(?s)\A(?=.*"home_team").*"pitch_length"',
    "Sportec frames": rb"<FrameSet\b",
    "match information": rb"<MatchInformation\b",
    "Metrica home frames": rb"\A,,,Home,[^\n]*\n[^\n]*\nPeriod,Frame,",
    "away team's CSV": rb"\A,,,[^\n]*\n[^\n]*\nPeriod,Frame,",
    "Metrica EPTS frames": rb"\A\d+:(-?\d+\.\d*|NaN)?,",
    "EPTS metadata": rb"<GlobalConfig\b",
    "PFF frames": rb'"periodElapsedTime"',
    "metadata": rb'"homeTeamStartLeft"',
    "rosters": rb'"positionGroupType"',
    "Stats Perform frames": rb"\A\d+;\d+,\d+,\d+:",
    "MA1 metadata": rb'(?s)\A(?!.*(<event |"event"\s*:)).*matchInfo',
}
# Where a kind of file states its match.
_MATCH_IDS = {
    "XML or JSON metadata": rb'(?:<match\b[^>]*\biId="|<GameID>|"GameID"\s*:\s*"?)([1-9][\w-]*)',
    "Sportec frames": rb'\bMatchId="([\w-]+)',
    "match information": rb'\bMatchId="([\w-]+)',
    "PFF frames": rb'"gameRefId"\s*:\s*(\d+)',
    "MA1 metadata": rb'matchInfo(?: id=|"\s*:\s*\{\s*"id"\s*:\s*)"(\w+)',
}
_JSON_IDS = {"match data": b"id", "metadata": b"id", "JSON metadata": b"ssiId"}


@dataclass(frozen=True)
class Layout:
    """kloppy's function, and the kinds of file that it takes, in its order."""

    provider: str
    function: str
    kinds: tuple[str, ...]

    @property
    def frames(self) -> str:
        return next(kind for kind in self.kinds if kind.endswith("frames"))


_SECOND_SPECTRUM = ("XML or JSON metadata", "Second Spectrum frames", "JSON metadata")
LAYOUTS = (
    Layout("tracab", "load", ("XML or JSON metadata", "Tracab frames")),
    Layout("secondspectrum", "load", _SECOND_SPECTRUM),
    Layout("secondspectrum", "load", _SECOND_SPECTRUM[:2]),
    Layout("secondspectrum", "load", _SECOND_SPECTRUM[:0:-1]),
    Layout("skillcorner", "load", ("match data", "SkillCorner frames")),
    Layout("sportec", "load_tracking", ("match information", "Sportec frames")),
    Layout("metrica", "load_tracking_csv", ("Metrica home frames", "away team's CSV")),
    Layout("metrica", "load_tracking_epts", ("EPTS metadata", "Metrica EPTS frames")),
    Layout("pff", "load_tracking", ("metadata", "rosters", "PFF frames")),
    Layout("statsperform", "load_tracking", ("MA1 metadata", "Stats Perform frames")),
)
PROVIDERS = tuple(dict.fromkeys(layout.provider for layout in LAYOUTS))


@dataclass(frozen=True)
class Recognised:
    file: TrackingFile
    kind: str
    match: str | None


@dataclass(frozen=True)
class Delivery:
    """One match's files, or the `fault` that keeps them from being read."""

    match: str
    frames: TrackingFile
    layout: Layout
    files: tuple[TrackingFile, ...] = ()
    fault: str | None = None

    def open(self) -> "TrackingDataset":
        if self.fault:
            raise InputError(f"{self.frames.place}: {self.fault}.")
        provider = self.layout.provider
        load = getattr(import_module(f"kloppy.{provider}"), self.layout.function)
        # Streams, since kloppy would fetch a name that looks like a URL.
        streams = [io.BytesIO(_content(file, file == self.frames)) for file in self.files]
        # The provider's own coordinates spare a slow conversion, point by point.
        options: dict[str, object] = {"coordinates": provider.replace("statsperform", "sportvu")}
        if provider != "metrica":
            options["only_alive"] = False
        try:
            with warnings.catch_warnings(action="ignore"):  # about orientation, which isn't used
                return load(*streams, **options)
        except Exception as error:  # kloppy lets through whatever a damaged file causes
            places = ", ".join(file.place for file in self.files)
            cause = printable(f"{type(error).__name__}: {error}"[:200])
            raise InputError(
                f"{places}: this can't be read as {provider} tracking. A file may be damaged, "
                f"or from another match ({cause})."
            ) from error


def recognise(file: TrackingFile) -> Recognised | None:
    head = unpadded(file.head())
    kind = next((kind for kind, mark in SIGNATURES.items() if re.search(mark, head)), None)
    if kind is None:
        return None
    if kind in _JSON_IDS:
        stated = re.search(rb'"%s"\s*:\s*"?([\w-]+)' % _JSON_IDS[kind], _top_level(head))
    else:
        stated = re.search(_MATCH_IDS[kind], head) if kind in _MATCH_IDS else None
    return Recognised(file, kind, stated[1].decode() if stated else None)


def deliveries(files: list[Recognised], provider: str | None) -> Iterator[Delivery]:
    """A delivery for each file of frames."""
    by_kind = defaultdict(list)
    for file in files:
        by_kind[file.kind].append(file)
    for frames in files:
        layouts = [
            layout
            for layout in LAYOUTS
            if layout.frames == frames.kind and provider in (None, layout.provider)
        ]
        tried = [_delivery(frames, layout, by_kind) for layout in layouts]
        if tried:
            yield next((delivery for delivery in tried if not delivery.fault), tried[0])


def _delivery(
    frames: Recognised, layout: Layout, by_kind: Mapping[str, list[Recognised]]
) -> Delivery:
    fallback = frames.match or frames.file.name.partition(".")[0]
    found = []
    for kind in layout.kinds:
        nearest = [frames] if kind == frames.kind else _nearest(frames, by_kind[kind])
        # Metadata may come in two forms, and must not be another match's.
        one_match = len(nearest) == 1 or len({file.match or file for file in nearest}) == 1
        if not one_match or _nearest(nearest[0], by_kind[frames.kind]) != [frames]:
            fault = (
                f"its {kind} is missing, or can't be told from another match's. Give it too, "
                "with the match's number in both names or in a folder for that match"
            )
            return Delivery(fallback, frames.file, layout, fault=fault)
        found.append(nearest[0])
    match = next((file.match for file in found if file.match), fallback)
    return Delivery(match, frames.file, layout, tuple(file.file for file in found))


def _nearest(file: Recognised, candidates: list[Recognised]) -> list[Recognised]:
    """The candidates likeliest to be of the same match: by stated id, by names, by folders."""

    def likeness(other: Recognised) -> tuple[bool, bool, int, int]:
        return (
            other is file,
            file.match is not None and file.match == other.match,
            len(_numbers(file) & _numbers(other)),
            len(_folders(file.file) & _folders(other.file)),
        )

    def contradicts(other: Recognised) -> bool:
        return bool(file.match and other.match and file.match != other.match)

    scores = {other: likeness(other) for other in candidates if not contradicts(other)}
    best = max(scores.values(), default=None)
    return [other for other, score in scores.items() if score == best]


def _numbers(file: Recognised) -> set[str]:
    return set(re.findall(r"\d+", file.file.name.partition(".")[0]))


def _folders(file: TrackingFile) -> set[Path]:
    return set(Path(f"{file.path}/{file.member or ''}").parents)


def _top_level(json: bytes) -> bytes:
    """The text of the outermost object, without the objects inside it."""
    depth, kept = 0, []
    for piece in re.split(rb"([{}])", json):
        depth += (piece == b"{") - (piece == b"}")
        if depth == 1:
            kept.append(piece)
    return b"".join(kept)


def _content(file: TrackingFile, has_frames: bool) -> bytes:
    if not has_frames and file.name.lower().endswith((".xml", ".json")):
        return read_markup(file.as_source())
    # Frames are too many to parse twice.
    content = unpadded(file.read())
    if b"<!ENTITY" in content:
        raise InputError(f"{file.place}: it declares XML entities, which no provider's file does.")
    return content
