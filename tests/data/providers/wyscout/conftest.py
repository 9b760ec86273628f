import pytest
from wyscout_files import PLAY, TEAMS, match_file, write

from bayesfoot.data.events.reading import read_events


@pytest.fixture
def read(tmp_path):
    def read(events=PLAY, teams=TEAMS, **parts):
        return read_events(write(tmp_path, {"7.json": match_file(events, teams, **parts)}))

    return read
