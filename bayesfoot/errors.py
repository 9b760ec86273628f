"""The two failures that a user is told about in one message, without a traceback."""

from collections.abc import Collection, Iterable, Sequence
from difflib import get_close_matches

from bayesfoot.text import club_key, spelling_key, words_of

_SHORTEST_PART = 3  # letters; `H` or `A` for a team is more likely a flag than its initial


class _ExplainedError(Exception):
    """`see` names the arguments that would mend it, for a front end to spell in its own way."""

    def __init__(self, message: str, *, see: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.see = see


class InputError(_ExplainedError, ValueError):
    """A file or an option can't be used. The message names the file, the place and the cause."""


class UnsoundFitError(_ExplainedError, RuntimeError):
    """A fit failed its diagnostics, so its numbers can't be trusted."""


def unknown(what: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a name that isn't one of `known`, with the nearest as a suggestion."""
    by_lowercase = {choice.lower(): choice for choice in known}
    in_full = _with_part(name, by_lowercase)
    nearest = get_close_matches(name.lower(), in_full or by_lowercase, 1, 0 if in_full else 0.5)
    hint = f" Did you mean '{by_lowercase[nearest[0]]}'?" if nearest else ""
    return InputError(f"Unknown {what} '{name}'.{hint} Known: {', '.join(by_lowercase.values())}.")


def find_team(name: str, teams: Collection[str]) -> str:
    """The team that `name` means, as `teams` spell it. It is an error unless just one fits."""
    if len(found := teams_called(name, teams)) > 1:
        raise InputError(f"'{name}' could be {' or '.join(found)}. Give more of the name.")
    if not found:
        raise unknown("team", name, teams)
    return found[0]


def teams_called(name: str, teams: Collection[str]) -> list[str]:
    """The teams of that name, whatever its case, accents or `FC`, or else those it is part of."""
    for key in (str, spelling_key, club_key):
        if found := [team for team in teams if key(team) == key(name)]:
            return found
    return _with_part(name, teams) if len(spelling_key(name)) >= _SHORTEST_PART else []


def _with_part(part: str, names: Iterable[str]) -> list[str]:
    """`Man City` and `chester` are parts of Manchester City. Whole beginnings of words go first."""
    words = {name: f" {' '.join(words_of(name))}" for name in names}
    for edge in (" ", ""):
        if found := [n for n in words if all(edge + word in words[n] for word in words_of(part))]:
            return found
    return []
