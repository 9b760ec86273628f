"""The board, through its command, its server and a real browser; and `predict --move`."""

import html
import json
import re
import shlex
import shutil
import signal
import socket
import subprocess
import sys
from dataclasses import replace
from http.client import HTTPConnection
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from playwright.sync_api import expect, sync_playwright
from scenes import random_table

from bayesfoot import InputError, passes, read_kicks
from bayesfoot.passing.hypothetical import edited, pieces_of

MARKUP = "<img src=x onerror=alert(1)>"
CURRENT = "body:not(.stale):not(.late)"


@pytest.fixture(scope="module")
def table():
    """Three simulated tracked passes, of 22 players, each meant for p0."""
    table = random_table(3, seed=4, a_side=11)
    table = table[table["player"] != "p10"].assign(period=1)
    table["time"] *= 61
    table["player"] = table["player"].replace({"p1": MARKUP})
    table.loc[table["role"] == "passer", "player"] = ["Ana", "Zoë", "Kim"]
    return table.assign(intended=(table["player"] == "p0") * 1)


def start(*arguments):
    command = [sys.executable, "-m", "bayesfoot", "board", "--no-browser", *map(str, arguments)]
    server = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
    return server, int(re.search(r"http://127.0.0.1:(\d+)/", server.stdout.readline())[1])


@pytest.fixture(scope="module")
def port(table, tmp_path_factory):
    table.to_csv(path := tmp_path_factory.mktemp("board") / "kicks.csv", index=False)
    server, port = start(path, "--pass", "1")
    yield port
    server.kill()
    server.communicate()


def request(port, path, question=None, **headers):
    connection = HTTPConnection("127.0.0.1", port)
    body = None if question is None else json.dumps(question)
    connection.request("POST" if body else "GET", path, body, headers)
    response = connection.getresponse()
    return response.status, response.read()


def ask(port, name, **question):
    status, body = request(port, f"/{name}", question)
    assert status == 200, body
    return json.loads(body)


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


def opened(browser, port, **device):
    page, complaints = browser.new_page(**device), []
    for event in ("pageerror", "dialog"):
        page.on(event, lambda what: complaints.append(what))
    page.on("request", lambda r: r.url.startswith(address) or complaints.append(r.url))
    page.set_default_timeout(300_000)  # the physics may have to be compiled
    page.goto(address := f"http://127.0.0.1:{port}/")
    page.wait_for_selector(CURRENT)
    return page, complaints


def saved(page, button):
    with page.expect_download() as download:
        page.click(button)
    return download.value.path()


def test_its_numbers_are_those_of_options_on_the_saved_scene(port, tmp_path):
    pieces = ask(port, "scene")["pieces"]
    pieces[2]["y"] += 3
    del pieces[4]
    pieces.append(
        {"row": None, "role": "opponent", "player": "N", "x": 1, "y": 2, "vx": 0, "vy": 3}
    )
    (path := tmp_path / "scene.csv").write_bytes(request(port, "/table", {"pieces": pieces})[1])
    ours = pd.DataFrame(ask(port, "options", pieces=pieces)).set_index("player")
    theirs = passes.options(path, search=False).set_index("target")
    assert list(ours.index[~ours["offside"]]) == list(theirs.index)
    for name in ("p", "value"):
        for end in ("", "_low", "_high"):
            expected = theirs[f"{name}_typical{end}"]
            assert_allclose(ours[name + end][theirs.index], expected, atol=1e-5)


def test_a_saved_scene_has_the_boards_chance_with_its_blocks(port, tmp_path):
    pieces = ask(port, "scene")["pieces"]
    ball, real = pieces[0], ask(port, "played", pieces=pieces)["p"]
    ahead = 2 / np.hypot(ball["vx"], ball["vy"])
    place = {"x": ball["x"] + ahead * ball["vx"], "y": ball["y"] + ahead * ball["vy"]}
    in_the_way = pieces[-1] | place | {"vx": 0, "vy": 0}
    for scene in ([*pieces[:-1], in_the_way], [*pieces, in_the_way | {"row": None, "player": "N"}]):
        (path := tmp_path / "scene.csv").write_bytes(request(port, "/table", {"pieces": scene})[1])
        ours, theirs = ask(port, "played", pieces=scene), passes.predict(path).iloc[0]
        assert ours["p"] < real / 2
        for name in ("p", "p_low", "p_high"):
            assert ours[name] == pytest.approx(theirs[name], abs=1e-5)
        # A second edit goes on from the first.
        assert passes.predict(path, move={"p2": (0, 0)})["p"].item() == pytest.approx(
            ours["p"], 1e-4
        )


def test_its_differences_are_those_of_move(port, table):
    pieces, one = ask(port, "scene")["pieces"], table[table["pass"] == "1"]
    pieces[2]["y"] += 3
    option, played = ask(port, "options", pieces=pieces)[0], ask(port, "played", pieces=pieces)
    for ours, meant in ((option, True), (played, False)):
        theirs = passes.predict(one, meant=meant, move={"p0": (0, 3)}).iloc[0]
        assert abs(theirs["change"]) > 0.001
        for name in ("p", "p_low", "change", "change_low", "change_high"):
            assert ours[name] == pytest.approx(theirs[name], abs=1e-5)


def test_removing_a_bystander_leaves_the_others_differences_paired(port):
    ball, *players = ask(port, "scene")["pieces"]
    gaps = [np.hypot(p["x"] - players[1]["x"], p["y"] - players[1]["y"]) for p in players]
    del players[11 + np.argmax(gaps[11:20])]
    scene = [ball, *players]
    for one in (ask(port, "options", pieces=scene)[0], ask(port, "played", pieces=scene)):
        assert one["change_high"] - one["change_low"] < (one["p_high"] - one["p_low"]) / 5
    del scene[2]
    assert ask(port, "played", pieces=scene) == {}  # there is no pass without its target


@pytest.mark.parametrize(
    "headers",
    [{"Origin": "http://example.test"}, {"Origin": "null"}, {"Host": "example.test"}],
)
def test_another_sites_request_is_refused(port, headers):
    assert request(port, "/scene", {"number": 0}, **headers)[0] == 403
    assert request(port, "/", **headers)[0] == 403


def test_no_file_is_served_by_its_path(port):
    assert request(port, "/board.js")[0] == 200
    for path in ("/answers.py", "/../server.py", "/page/board.js", "/%2e%2e/server.py"):
        assert request(port, path)[0] == 404
    assert request(port, "/edited", {"number": 0})[0] == 404


def test_a_bad_scene_and_a_busy_port_have_clear_messages(port, run):
    pieces = ask(port, "scene")["pieces"]
    for scene, said in [
        ([pieces[0], pieces[1], pieces[2] | {"x": 500}], b"far off the pitch (teammate p0)"),
        ([pieces[0], pieces[1], pieces[2] | {"vx": 40}], b"p0's speed is 40"),
        ([*pieces, pieces[2]], b"p0 is listed twice"),
        (pieces[:2], b"nobody who could receive"),
        ([], b"the ball first"),
        ([pieces[0] | {"x": "near"}], b"Expected `float`"),
    ]:
        status, body = request(port, "/options", {"pieces": scene})
        assert (status, said in body) == (400, True), body
    with socket.create_server(("127.0.0.1", 0)) as busy:
        result = run("board", "--no-browser", "--port", busy.getsockname()[1])
    assert (result.status, "is in use" in result.err) == (2, True)


@pytest.mark.parametrize(("width", "has_touch"), [(1366, False), (820, True)])
def test_a_player_is_dragged_nudged_and_put_back(browser, port, width, has_touch):
    size = {"width": width, "height": 1000}
    page, complaints = opened(browser, port, viewport=size, has_touch=has_touch)
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.locator("#options tr").count() == 10
    assert MARKUP in page.inner_text("#options")
    real, scene = page.inner_text("#options"), pd.read_csv(saved(page, "#table"))

    box = page.locator("[data-index='2'] .body").bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    if has_touch:
        finger = page.context.new_cdp_session(page)
        for kind, places in (("Start", [x]), ("Move", [x - 20]), ("Move", [x - 40]), ("End", [])):
            points = [{"x": place, "y": y} for place in places]
            finger.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})
    else:
        page.mouse.move(x, y)
        page.mouse.down()
        page.mouse.move(x - 40, y, steps=2)
        page.mouse.up()
    page.keyboard.press("ArrowUp")
    page.keyboard.press("Shift+ArrowRight")
    page.wait_for_selector(CURRENT)
    motion = ["x", "y", "vx", "vy"]
    change = pd.read_csv(saved(page, "#table"))[motion] - scene[motion]
    metres = 40 / page.evaluate("document.getElementById('pitch').getScreenCTM().a")
    assert_allclose(change.loc[2], [-metres, 0.5, 0.5, 0], atol=0.15)
    assert not change.drop(2).any(axis=None)
    assert "Change" in page.inner_text("#facts")
    assert page.inner_text("#options") != real

    for _ in range(3):
        page.click("#undo")
    page.wait_for_selector(CURRENT)
    assert page.inner_text("#options") == real
    assert page.is_disabled("#reset")
    assert complaints == []


def test_players_come_and_go_and_passes_are_found(browser, port):
    page, complaints = opened(browser, port)
    page.check("#control")
    page.click("#teammate")
    page.wait_for_selector(CURRENT)
    assert "New 1" in page.inner_text("#options")
    assert page.get_attribute("#map", "href").startswith("data:image/png")
    page.click("#remove")
    page.wait_for_selector(CURRENT)
    assert "New 1" not in page.inner_text("#options")
    assert saved(page, "#picture").read_bytes().startswith(b"\x89PNG")
    for words, passer in (("3:03", "Kim"), ("zoe", "Zoë"), ("1", "Ana")):
        page.fill("#find", words)
        page.click(f"#found button:has-text('{passer}')")
        expect(page.locator("#title")).to_contain_text(passer, timeout=60_000)
    page.click("#next")
    expect(page.locator("#title")).to_contain_text("Zoë", timeout=60_000)
    assert [what for what in complaints if not what.startswith(("blob:", "data:"))] == []


def test_a_long_wait_is_explained_until_it_is_over(browser, port):
    (page, _), held = opened(browser, port), []
    page.route("**/options", lambda route: held.append(route), times=1)
    page.click("#opponent")
    expect(page.locator("#status")).to_contain_text("compiling the physics", timeout=60_000)
    held[0].continue_()
    page.wait_for_selector(CURRENT)
    assert page.inner_text("#status") == ""


def test_it_stops_on_ctrl_c_and_the_page_then_shows_no_number(browser):
    server, port = start()
    page, _ = opened(browser, port)
    assert page.is_visible("#chance")
    server.send_signal(signal.SIGINT)
    server.communicate(timeout=60)
    assert server.returncode == 0
    page.click("#opponent")
    expect(page.locator("#status")).to_contain_text("server has stopped", timeout=60_000)
    assert not page.is_visible("#chance")
    assert not page.is_visible("#labels .answer >> nth=0")


@pytest.mark.parametrize("source", ["kicks", "tracking"])
def test_the_match_pages_commands_open_its_passes(run, shared_data, monkeypatch, source):
    shutil.copy(shared_data / "aleague" / "2013725.csv", "it's a match.csv")
    dfl = shared_data / "dfl-4min"
    given = {
        "kicks": ["--kicks", "it's a match.csv"],
        "tracking": ["--events", dfl, "--tracking", dfl],
    }
    assert run("match", *given[source], "--out", "page.html").status == 0
    commands = re.findall(r"<code>bayesfoot (board .*?)</code>", Path("page.html").read_text())
    boards, words = [], shlex.split(html.unescape(commands[-1]))
    monkeypatch.setattr(
        "bayesfoot.board.server.serve", lambda board, *_, **__: boards.append(board)
    )
    assert run(*words).status == 0
    assert f"--pass={boards[0].scene(boards[0].first)['pass']}" == words[-1]


def test_move_gives_the_moved_scenes_chance_and_a_paired_change(run):
    scene = passes.example().to_table()
    after = scene.assign(y=scene["y"] - 2 * (scene["player"] == "9"))
    after["x"] += scene["player"] == "goalkeeper"
    moves = "--move", 9, 0, -2, "--move", "keeper", 1, 0
    assert (
        run("passes", "predict", "--example", *moves, "--out", "a.csv", "--plot", "a.png")[0] == 0
    )
    found, change = pd.read_csv("a.csv").iloc[0], passes.draws(after) - passes.draws(scene)
    assert_allclose(
        found[["p_before", "p"]].tolist(), [passes.predict(t)["p"][0] for t in (scene, after)], 1e-5
    )
    ends = found[["change_low", "change_high"]].tolist()
    assert_allclose(ends, change["p"].quantile([0.05, 0.95]), atol=1e-5)
    assert ends[0] > 0


def test_an_opponent_who_is_moved_into_a_measured_balls_way_blocks_it():
    rows = [("ball", None, 0, 0, 14), ("passer", "a", -1, 0, 0), ("teammate", "b", 18, 0, 0)]
    table = pd.DataFrame([*rows, ("opponent", "c", 2, 0.5, 0), ("opponent", "d", 3, 9, 0)])
    table.columns = ["role", "player", "x", "y", "vx"]
    table = table.assign(vy=0, match="m", frame_age=0, **{"pass": 1})

    def change(move):
        return passes.predict(table, move=move)["change"].item()

    assert change({"d": (0, -9)}) < -0.5
    assert abs(change({"c": (0, 0.01)})) < 0.01  # the real ball got past this one
    assert change({"c": (0, 0)}) == 0

    kick = read_kicks(table)
    pieces = pieces_of(kick)
    pieces.loc[0, ["vx", "vy"]], pieces.loc[2, ["x", "y"]] = (4.5, 13.5), (6, 18)
    at_d = edited(kick, pieces)
    as_measured = replace(at_d, players=at_d.players.assign(moved_x=0.0, moved_y=0.0))
    assert passes.predict(at_d)["p"].item() < passes.predict(as_measured)["p"].item() / 1.5


@pytest.mark.parametrize(
    ("move", "said"),
    [
        ({"back": (1, 0)}, "fits more than one player"),
        ({"Pelé": (1, 0)}, "player in this pass"),
        ({"9": (300, 0)}, r"far off the pitch \(teammate 9"),
        ({"9": (np.nan, 0)}, r"`x` has no value \(teammate 9"),
    ],
)
def test_a_move_that_cannot_be_made_is_refused(move, said):
    with pytest.raises(InputError, match=said):
        passes.predict(passes.example(), move=move)
