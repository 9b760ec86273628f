"""Real events, read once for all the tests that need them."""

from once import once

import bayesfoot


@once
def wyscout_events(shared_data, name):
    """The event table of a whole league or tournament, such as `epl-2017`."""
    return bayesfoot.read_events(shared_data / "wyscout" / f"{name}.zip")
