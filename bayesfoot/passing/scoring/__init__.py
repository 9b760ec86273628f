"""A pass model against what happened: scores, held-out refits and predictive checks."""
