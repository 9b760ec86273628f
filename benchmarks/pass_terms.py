"""Why `extended` has the terms that it has: each left out, and others put in, as a Markdown table.

    python benchmarks/pass_terms.py KICKS

Only the first five matches by id are read, each held out in turn, so that the others stay a fair
test. A row is the change in two log losses: of completion, and of who received.
"""

import sys
from dataclasses import replace

import numpy as np

from bayesfoot.inference.spec import Prior, load_spec
from bayesfoot.passing.fits import FAMILIES
from bayesfoot.passing.models.struck.model import BOTH, STRAYS, TERMS, StruckModel, Term
from bayesfoot.passing.prediction import predictions
from bayesfoot.passing.scoring import held_out_posteriors
from bayesfoot.passing.selection import judged_passes
from bayesfoot.passing.situations import OPPONENT, contenders
from bayesfoot.physics.reception import LEAD, LOG_RATE

SPEC = load_spec("extended", FAMILIES)
CANDIDATES = {
    "ball_speed": Term(LOG_RATE, BOTH, lambda m: -np.log((m.speed + 2) / 10)),
    "early_lead": Term(LEAD, BOTH, lambda m: np.exp(-m.time / 0.3)),
    "defending_deep": Term(
        LOG_RATE, (OPPONENT,), lambda m: m.of_kick(m.situations.launch[:, 0] / 50)
    ),
}
TERMS.update(CANDIDATES)  # a model has only those for which it has a prior
REQUIRED = ("sigma", "lam", *dict(STRAYS).values())


def variants() -> dict[str, StruckModel]:
    found = {}
    for name in StruckModel(SPEC).parameters:
        if name not in REQUIRED:
            priors = {key: prior for key, prior in SPEC.priors.items() if key != name}
            found[f"without `{name}`"] = StruckModel(replace(SPEC, priors=priors))
    added = dict.fromkeys(CANDIDATES, Prior("Normal", {"mu": 0, "sigma": 1}))
    for name, prior in (added | {"sigma_opponent": SPEC.priors["sigma"]}).items():
        spec = replace(SPEC, priors={**SPEC.priors, name: prior})
        found[f"with `{name}`"] = StruckModel(spec)
    for name, value in (("v_max", 5.0), ("v_max", 8.0), ("a_max", 5.0), ("line_margin", 0.5)):
        spec = replace(SPEC, constants={**SPEC.constants, name: value})
        found[f"`{name}` = {value:g}"] = StruckModel(spec)
    return found


def main(source: str) -> None:
    kicks = judged_passes(source)
    kicks = kicks.take(kicks.passes["match"].isin(sorted(set(kicks.passes["match"]))[:5]))
    complete, received = kicks.passes["outcome"] == "complete", contenders(kicks)["received"]

    def losses(model: StruckModel) -> np.ndarray:
        passes, players = predictions(kicks, held_out_posteriors(kicks, model))
        completion = np.where(complete, passes["p"], 1 - passes["p"])
        return -np.array([np.log(completion).mean(), np.log(players["p"][received]).mean()])

    chosen = losses(StruckModel(SPEC))
    print("| model | completion | receiver |\n|---|---|---|")
    print("| `extended` | {:.4f} | {:.4f} |".format(*chosen), flush=True)
    for name, model in variants().items():
        print("| {} | {:+.4f} | {:+.4f} |".format(name, *losses(model) - chosen), flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
