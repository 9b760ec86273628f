"""One match's findings, from both models and with no sampling. See docs/match.md."""
