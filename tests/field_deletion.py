"""Delete a made-up match's fields one at a time, and see that none is lost in silence."""

import json
import random
import re
from collections import defaultdict
from fnmatch import fnmatchcase
from xml.etree import ElementTree

from bayesfoot.data.events.reading import read_events
from bayesfoot.errors import InputError


def check_deletions(files, tmp_path, seed, meaningful=(), per_field=3):
    """Without any one field, the play is the same, or a refusal names the field or one within it.

    `files` has each file's text by its name. A field is a JSON key, or an XML attribute or
    element. Of those with one path, `per_field` are drawn; `None` tries all.

    `meaningful` has the ends of the paths whose absence means something in the format, such as
    `pass.outcome`, `Event.Q` or `shots.*`. Without one the play may differ, but nothing may crash.
    """
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text, encoding="utf-8")
    whole, draw, faults = _play(tmp_path), random.Random(seed), []
    for name, text in files.items():
        by_path = defaultdict(list)
        for path, names, lacking in _deletions(text):
            by_path[path].append((names, lacking))
        assert by_path, f"{name} has no fields"
        for path, found in by_path.items():
            for names, lacking in draw.sample(found, min(per_field or len(found), len(found))):
                (tmp_path / name).write_text(lacking, encoding="utf-8")
                is_meaningful = any(_ends_with(path, end) for end in meaningful)
                if fault := _fault(tmp_path, whole, names, is_meaningful):
                    faults.append(f"{name} without {'.'.join(path)}: {fault}")
        (tmp_path / name).write_text(text, encoding="utf-8")
    assert not faults, "\n".join(dict.fromkeys(faults))


def _fault(folder, whole, names, is_meaningful):
    try:
        play = _play(folder)
    except InputError as error:
        message = str(error).replace(str(folder), "")
        named = any(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", message) for name in names)
        return None if named or is_meaningful else f"the refusal doesn't name it ({message})"
    except Exception as error:
        return f"a traceback ({error!r})"
    if play == whole or is_meaningful:
        return None
    lost, gained = (
        [event for event in ours if event not in theirs][:2]
        for ours, theirs in ((whole, play), (play, whole))
    )
    return f"{len(play)} events for {len(whole)}, with {gained} for {lost}"


def _play(folder):
    """Teams are numbered as they appear, since one that has lost its name goes by its id."""
    events = read_events(folder)
    sides = events["team"].factorize()[0].tolist()
    return list(zip(events["period"], events["time"], events["type"], sides, strict=True))


def _ends_with(path, end):
    parts = end.split(".")
    return len(parts) <= len(path) and all(map(fnmatchcase, path[-len(parts) :], parts))


def _deletions(text):
    """For each field: its path, the names in it, and the text without it."""
    if text.lstrip().startswith("<"):
        root = ElementTree.fromstring(text.strip())
        for path, names in _without_xml_fields(root, (_tag(root),)):
            yield path, names, ElementTree.tostring(root, encoding="unicode")
    else:
        root = json.loads(text)
        for path, names in _without_json_fields(root, ()):
            yield path, names, json.dumps(root)


def _without_json_fields(value, path):
    """Each field is out of `value` while it is yielded."""
    if isinstance(value, list):
        for inner in value:
            yield from _without_json_fields(inner, path)
    elif isinstance(value, dict):
        fields = dict(value)
        for key, inner in fields.items():
            within = list(_without_json_fields(inner, ()))
            del value[key]
            yield (*path, key), {key, *(keys[-1] for keys, _ in within)}
            value.clear()
            value.update(fields)
            yield from _without_json_fields(inner, (*path, key))


def _without_xml_fields(element, path):
    attributes = dict(element.attrib)
    for name in attributes:
        del element.attrib[name]
        yield (*path, name), {name}
        element.attrib = dict(attributes)
    for number, child in enumerate(list(element)):
        names = {name for inner in child.iter() for name in (_tag(inner), *inner.attrib)}
        element.remove(child)
        yield (*path, _tag(child)), names
        element.insert(number, child)
        yield from _without_xml_fields(child, (*path, _tag(child)))


def _tag(element):
    return element.tag.rpartition("}")[2]
