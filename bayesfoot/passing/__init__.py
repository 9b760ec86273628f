"""Pass probability from physics, after Spearman, Basye, Dick, Hotovy and Pop (2017)."""
