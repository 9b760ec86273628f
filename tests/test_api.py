"""The public names: each is documented, and what the manual shows is public."""

import ast
import re
from functools import reduce
from pkgutil import resolve_name

import make_api
import pytest
from make_api import PACKAGE, PAGE

import bayesfoot

ENTRIES = {entry.name: entry.node for entry in make_api.entries()}
LIBRARY = [path for path in PACKAGE.rglob("*.py") if "cli" not in path.relative_to(PACKAGE).parts]
MANUAL = "\n".join(
    re.sub(r"(?s)\n## Adding .*?(?=\n## |$)", "", path.read_text("utf-8"))  # is for contributors
    for path in [PACKAGE.parent / "README.md", *PAGE.parent.glob("*.md")]
    if path.name not in ("api.md", "architecture.md")
)


def test_the_reference_is_current():
    assert PAGE.read_text("utf-8") == make_api.page(), "run `python docs/make_api.py`"


@pytest.mark.parametrize("name", ENTRIES)
def test_a_public_name_documents_its_arguments_and_its_result(name):
    node = ENTRIES[name]
    assert reduce(getattr, name.split("."), bayesfoot).__name__ == node.name
    assert ast.get_docstring(node)
    is_function = isinstance(node, ast.FunctionDef)
    for function in (
        [node] if is_function else [m for m in make_api.members(node) if m.name == "of"]
    ):
        doc = make_api.docstring(function)
        told = {n.strip(" *\\") for p in doc.params if p.description for n in p.arg_name.split(",")}
        assert told == {one.arg for one in make_api.arguments(function)}
        gives_nothing = ast.unparse(function.returns) in ("None", "Iterator[None]")
        assert doc.many_returns or gives_nothing, "no Returns"


def test_the_dotted_names_in_the_manual_exist():
    shown = set(re.findall(r"(?<![\w/.(-])(?:bayesfoot|passes)(?:\.\w+)+", MANUAL))
    files = {name for name in shown if re.search(r"\.(md|nc|html|csv|parquet|png|xlsx)$", name)}
    assert len(shown - files) > 30
    for name in shown - files:
        resolve_name(name if name.startswith("bayesfoot") else f"bayesfoot.{name}")


def test_the_functions_and_classes_that_the_manual_shows_are_exported():
    source = "\n".join(path.read_text("utf-8") for path in LIBRARY)
    defined = set(re.findall(r"^(?:def|class) (\w+)", source, re.MULTILINE))
    # A single word in lower case is as likely a column, unless it is called.
    shown = set(re.findall(r"`(\w+(?=\()|[A-Z]\w+(?=[`.])|\w+_\w+(?=`))", MANUAL))
    columns = {"Normal", "log_loss", "calibration_error", "log_likelihood", "log_prior"}
    methods = {member.name for node in ENTRIES.values() for member in make_api.members(node)}
    exported = {name.removeprefix("passes.") for name in ENTRIES}
    assert len(shown & exported) > 20
    assert shown & defined - columns - methods - exported == set()


def test_actions_and_counts_come_from_a_file(tmp_path):
    (path := tmp_path / "events.csv").write_text(
        "match,period,time,team,type\n"
        "m,1,0,Reds,pass\nm,1,2,Reds,pass\nm,1,4,Reds,shot\nm,1,9,Blues,pass\nm,1,12,Reds,pass\n"
    )
    actions = bayesfoot.label_actions(path)
    assert list(actions["possession"]) == [0, 0, 0, 1, 2]
    assert list(actions["step"]) == [1, 2, 3, 1, 1]
    cells = bayesfoot.count_possessions(bayesfoot.possessions(path)).cells
    assert cells[["team", "length", "shot", "loss", "censored"]].to_numpy().tolist() == [
        ["Blues", 1, 0, 1, 0],
        ["Reds", 1, 0, 0, 1],
        ["Reds", 3, 1, 0, 0],
    ]
    with pytest.raises(bayesfoot.InputError, match="the table that `possessions` returns"):
        bayesfoot.count_possessions(actions)


def test_the_library_names_no_flag():
    """Its messages also reach people who are in Python."""
    texts = [
        (path, node.value)
        for path in LIBRARY
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
    ]
    assert len(texts) > 1000
    flag = re.compile(r"(?<![\w-])--[a-z][\w-]*")
    assert [f"{path.name}: {found}" for path, text in texts for found in flag.findall(text)] == []
