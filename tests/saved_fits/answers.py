"""What a release says about the fits that it saved: `python answers.py format-N` stores it."""

import json
import sys
from pathlib import Path

import xarray as xr

import bayesfoot
from bayesfoot import passes

LENGTH_MODEL = {"teams": bayesfoot.team_table, "checks": bayesfoot.check}
TABLES = {
    "possession": LENGTH_MODEL,
    "table": LENGTH_MODEL,
    "automaton": {"chains": bayesfoot.chain_table, "checks": bayesfoot.check},
    "passes": {
        "parameters": passes.parameter_table,
        "prediction": lambda fit: passes.predict(passes.example(), fit),
        "checks": passes.check,
    },
    "value": {"constants": passes.constants_table},
}


def means(fit):
    """Of every variable of numbers, by its place in the fit."""
    return {
        f"{group}/{name}": float(values.astype(float).mean())
        for group in fit.children
        for name, values in fit[group].data_vars.items()
        if values.dtype.kind in "fiub"
    }


def tables(name, fit):
    """Each table's columns of numbers."""
    return {
        title: make(fit).select_dtypes("number").to_dict("list")
        for title, make in TABLES[name].items()
    }


if __name__ == "__main__":
    folder, answers = Path(sys.argv[1]).absolute(), {}
    for name in TABLES:
        path = folder / f"{name}.nc"
        stored = xr.load_datatree(path, engine="h5netcdf")
        answers[name] = {"means": means(stored), **tables(name, bayesfoot.load_fit(path))}
    rounded = json.loads(json.dumps(answers), parse_float=lambda text: float(f"{float(text):.6g}"))
    lines = [
        f'"{name}/{part}": {json.dumps(numbers)}'
        for name, parts in rounded.items()
        for part, numbers in parts.items()
    ]
    folder.with_suffix(".json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
