"""The two failures that a user is told about in one message, without a traceback."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from unicodedata import combining, normalize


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
    # 'Man City' is spelt more like Swansea City, but it is short for Manchester City.
    in_full = [
        choice
        for choice in by_lowercase
        if all(any(word.startswith(part) for word in _words(choice)) for part in _words(name))
    ]
    nearest = get_close_matches(name.lower(), in_full or by_lowercase, 1, 0 if in_full else 0.5)
    hint = f" Did you mean '{by_lowercase[nearest[0]]}'?" if nearest else ""
    return InputError(f"Unknown {what} '{name}'.{hint} Known: {', '.join(by_lowercase.values())}.")


def _words(name: str) -> list[str]:
    return "".join(c for c in normalize("NFKD", name.casefold()) if not combining(c)).split()


def find_team(name: str, teams: Sequence[str]) -> str:
    """The team as `teams` spell it, whatever the case. A near miss is an error that suggests it."""
    alike = [name] if name in teams else [t for t in teams if t.casefold() == name.casefold()]
    if len(alike) != 1:
        raise unknown("team", name, teams)
    return alike[0]
