"""`meant`: the chance that a pass to a given team-mate arrives, before it is struck."""
