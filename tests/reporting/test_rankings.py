"""What the picture of a ranking shows."""

import numpy as np
import pandas as pd

from bayesfoot import passes


def test_regrets_are_named_by_their_passer_and_leave_out_the_zeros():
    regret = np.r_[np.zeros(60), np.arange(1, 41) / 1000]
    table = pd.DataFrame({"match": "m", "pass": map(str, range(100)), "player": "Reid"})
    table = table.assign(regret=regret, regret_low=regret, regret_high=regret)
    labels = [one.get_text() for one in passes.plot_ranking(table).axes[0].get_yticklabels()]
    assert labels == [f"Reid, pass {number}" for number in range(99, 69, -1)]


def test_the_key_names_crosses_only_if_there_are_any():
    table = pd.DataFrame({"player": ["A", "B"], "team": "Reds", "position": "defender"})
    table = table.assign(total=[1.1, 0.9], total_low=0.8, total_high=1.2, total_raw=1.0)
    assert "crosses" in passes.plot_ranking(table.assign(rank=[1, 2])).get_supxlabel()
    assert "crosses" not in passes.plot_ranking(table.assign(rank=np.nan)).get_supxlabel()
