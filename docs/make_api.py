"""Writes api.md from the public names' docstrings: `python docs/make_api.py`.

It reads the source and imports none of it.
"""

import ast
import re
from collections.abc import Iterator
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from docstring_parser import Docstring, numpydoc

PAGE = Path(__file__).with_name("api.md")
PACKAGE = Path(__file__).parents[1] / "bayesfoot"
STUBS = {"": "__init__.pyi", "passes.": "passes.pyi"}
SUBJECTS = {  # by the start of the module's name; the first that matches
    "data.": "Reading data",
    "possession.": "Possession",
    "passing.control.": "Pitch control",
    "passing.": "Passes",
    "matchday.": "One match",
    "reporting.": "Figures and reports",
    "": "Fits, seasons and errors",
}
HEAD = """\
# API reference

Every public name of `bayesfoot`. [In Python](python.md) is the introduction. The examples assume
`import bayesfoot` and `from bayesfoot import passes`.

<!-- Generated from the docstrings: edit those, and run `python docs/make_api.py`. -->
"""

type Definition = ast.FunctionDef | ast.ClassDef


class Entry(NamedTuple):
    name: str
    subject: str
    node: Definition


def entries() -> list[Entry]:
    """The names in the two stubs, by subject."""
    found = []
    for prefix, stub in STUBS.items():
        for line in _statements(PACKAGE / stub):
            if isinstance(line, ast.ImportFrom) and line.module:
                subject = next(s for start, s in SUBJECTS.items() if line.module.startswith(start))
                path = PACKAGE.joinpath(*line.module.split("."))
                source = _statements(
                    path / "__init__.py" if path.is_dir() else path.with_suffix(".py")
                )
                defined = {getattr(node, "name", None): node for node in source}
                found += [Entry(prefix + a.asname, subject, defined[a.name]) for a in line.names]
    order = list(SUBJECTS.values())
    return sorted(found, key=lambda entry: (order.index(entry.subject), entry.name.lower()))


def docstring(node: Definition) -> Docstring:
    return numpydoc.parse(ast.get_docstring(node) or "")


def members(node: Definition) -> list[ast.FunctionDef]:
    """A class's public methods and properties: those that have a docstring."""
    inside = node.body if isinstance(node, ast.ClassDef) else []
    functions = [one for one in inside if isinstance(one, ast.FunctionDef)]
    return [one for one in functions if one.name[0] != "_" and ast.get_docstring(one)]


def arguments(node: ast.FunctionDef) -> list[ast.arg]:
    every = [one for one in ast.walk(node.args) if isinstance(one, ast.arg)]
    return [one for one in every if one.arg not in ("self", "cls")]


def page() -> str:
    by_subject = {name: list(its) for name, its in groupby(entries(), lambda one: one.subject)}
    index = ["| subject | names |", "|---|---|"]
    for subject, its in by_subject.items():
        links = (f"[`{one.name}`](#{_anchor(one)})" for one in its)
        index.append(f"| {subject} | {', '.join(links)} |")
    blocks = [HEAD.strip(), "\n".join(index)]
    for subject, its in by_subject.items():
        blocks.append(f"## {subject}")
        for one in its:
            blocks += [f"### {_heading(one)}", *_described(one.name, one.node)]
            for member in members(one.node):
                blocks += _described(f"{one.name}.{member.name}", member)
    return "\n\n".join(blocks) + "\n"


def _heading(entry: Entry) -> str:
    """`Contrast` and `contrast` would otherwise share an anchor."""
    return f"class {entry.name}" if isinstance(entry.node, ast.ClassDef) else entry.name


def _anchor(entry: Entry) -> str:
    return _heading(entry).lower().replace(".", "").replace(" ", "-")


def _described(name: str, node: Definition) -> Iterator[str]:
    doc = docstring(node)
    if isinstance(node, ast.FunctionDef):
        yield f"**`{name}{_signature(node)}`**"
    yield from filter(None, [doc.description and doc.description.strip()])
    if doc.params:
        yield "\n".join(f"- `{one.arg_name}`: {_line(one.description)}" for one in doc.params)
    for one in doc.many_returns:
        yield "**Returns** " + ": ".join(map(_line, filter(None, (one.type_name, one.description))))
    for one in doc.raises:
        yield f"**Raises** `{one.type_name}`: {_line(one.description)}"
    for one in doc.meta:
        if one.args[0] in ("notes", "see_also", "references"):
            yield one.description
    if doc.examples:
        lines = (text for one in doc.examples for text in (one.snippet, one.description) if text)
        yield "\n".join(["```pycon", *lines, "```"])


def _signature(node: ast.FunctionDef) -> str:
    """Without annotations, whose aliases mean nothing to a reader. A property has none."""
    if any(ast.unparse(one).endswith("property") for one in node.decorator_list):
        return ""
    bare = ast.parse(f"def f({ast.unparse(node.args)}): ...").body[0]
    for one in arguments(bare):
        one.annotation = None
    text = re.sub(r"^(self|cls)(, )?", "", ast.unparse(bare.args))
    return "(" + re.sub(r"(?<==)[A-Z][A-Z_]+\b", lambda name: _constant(name[0]), text) + ")"


@cache
def _constant(name: str) -> str:
    """The value of a default like DEFAULT_INTERVAL, if it is a literal that is set only once."""
    values = {
        ast.unparse(value)
        for path in PACKAGE.rglob("*.py")
        if name in path.read_text("utf-8")
        for line in _statements(path)
        if isinstance(line, ast.Assign)
        for target, value in zip(_items(line.targets[0]), _items(line.value), strict=False)
        if ast.unparse(target) == name and isinstance(value, ast.Constant)
    }
    return values.pop() if len(values) == 1 else name


def _items(node: ast.expr) -> list[ast.expr]:
    return node.elts if isinstance(node, ast.Tuple) else [node]


def _line(text: str | None) -> str:
    return " ".join((text or "").split())


@cache
def _statements(path: Path) -> list[ast.stmt]:
    return ast.parse(path.read_bytes()).body


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
