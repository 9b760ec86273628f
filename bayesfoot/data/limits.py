"""How much is read before a file is refused. Each limit is well above real use."""

from bayesfoot.errors import InputError

MEGABYTE = 1_000_000

FILE_MEGABYTES = 1_000  # a match's tracking at 25 Hz is about 200 as CSV
MATCH_MEGABYTES = 100  # a provider's events or line-ups for one match are up to 10
ZIP_MEMBERS = 50_000  # StatsBomb's open data has under 10,000
ZIP_MEGABYTES = 200_000  # unpacked; a season's tracking is about 75,000
NESTING = 50  # of JSON or XML; providers use up to 10
WORKBOOK_MEGABYTES = 200  # unpacked; a match's kick table is about 15
ROWS = 20_000_000  # a match's tracking has 3 million, a season's kick table 8 million
COLUMNS = 1_000
LINES_ABOVE_HEADER = 50
NAME_CHARACTERS = 200
PLAYERS_PER_PASS, PLAYERS_PER_MATCH = 60, 120
FRAMES_MEGABYTES = 2_000  # of a provider's frames, unpacked; PFF's are about 1,000 a match
FRAMES = 1_000_000  # a match with extra time has 200,000 at 25 Hz


def check_limit(place: str, found: float, limit: int, unit: str) -> None:
    if found > limit:
        raise InputError(f"{place}: there are {found:,.0f} {unit}, and the limit is {limit:,}.")
