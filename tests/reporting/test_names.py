"""How pictures and sentences name teams and players."""

import codecs
import json
import re
from pathlib import Path

import pytest

from bayesfoot.reporting.figures.style import LONGEST_NAME, short_name, short_names

ROOT = Path(__file__).parents[2]


@pytest.fixture
def sheet(shared_data):
    """The five leagues' teams or players, whose names are escaped twice."""

    def decoded(row):
        names = {key: name for key, name in row.items() if key.lower().endswith("name")}
        return {k: " ".join(codecs.decode(n, "unicode_escape").split()) for k, n in names.items()}

    folder = shared_data / "wyscout-sheets"
    return lambda name: [decoded(row) for row in json.loads((folder / name).read_text())]


@pytest.mark.parametrize("column", ["name", "officialName"])
def test_a_team_loses_only_its_legal_form(sheet, column):
    names = sorted({team[column] for team in sheet("teams.json")})
    labels = short_names(names)
    assert len(set(labels)) == len(names) > 98
    pairs = zip(names, labels, strict=True)
    lost = {word for name, label in pairs for word in name.split() if word not in label}
    assert lost <= {"FC", "AFC", "CF", "SC", "Football", "Club", "de", "Fútbol"}


def test_a_player_keeps_every_surname(sheet):
    players = sheet("players.json")
    assert len(players) > 3000
    for one in players:
        whole = f"{one['firstName']} {one['lastName']}"
        assert short_name(whole, player=True).endswith(one["lastName"])
        assert short_name(one["shortName"], player=True).endswith(
            one["shortName"].split(" ", 1)[-1]
        )


def test_long_names_are_shortened_unless_two_would_read_alike():
    sisters = ["Samantha Mewis Taylor", "Stephanie Mewis Taylor"]
    names = ["Alexia Putellas Segura", "De Arrascaeta Benedetti", "Fran Kirby", *sisters]
    assert short_names(names, players=True) == ["A. Putellas Segura", *names[1:]]
    teams = ["Wolverhampton Wanderers FC", "Manchester United FC", "Manchester United"]
    assert short_names(teams) == ["Wolverhampton Wanderers", *teams[1:]]
    label = short_name("Start " + "x" * 999 + " end\x1b")
    assert (len(label), label[:5], label[-4:]) == (LONGEST_NAME, "Start", "end\ufffd")


def test_nothing_calls_a_player_he():
    files = [ROOT / "README.md", ROOT / "CHANGELOG.md"]
    for folder in ("bayesfoot", "benchmarks", "docs", "models"):
        kinds = (".py", ".html", ".js", ".md", ".toml")
        files += [path for path in (ROOT / folder).rglob("*") if path.suffix in kinds]
    assert len(files) > 200
    found = [
        (path.name, word)
        for path in files
        for paragraph in path.read_text("utf-8").split("\n\n")
        if "López Peña" not in paragraph  # the paper's author
        for word in re.findall(r"\b[Hh](?:e|im|is|imself)\b", paragraph)
    ]
    assert found == []
