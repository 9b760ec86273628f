"""What a pass fit's report says."""

from types import SimpleNamespace

import pytest

from bayesfoot.reporting.pages.passes import _bias


@pytest.mark.parametrize(
    ("expected", "seen", "ending"),
    [
        (0.8244, 0.8256, "82.4% of passes to be completed, and 82.6% were: 0.2 points too few."),
        (0.8, 0.75, "and 75.0% were: 5.0 points too many."),
        (0.8001, 0.8002, "and 80.0% were."),
    ],
)
def test_the_gap_is_that_of_the_numbers_beside_it(expected, seen, ending):
    card = SimpleNamespace(overall={"mean_p": expected, "completion_rate": seen})
    assert _bias(card).endswith(ending)
