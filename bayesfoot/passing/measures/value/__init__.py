"""What the ball and a pass are worth, in goals.

`model.StateValue` is the one interface. `fitting` makes its posterior from events, and `table`
joins it to a pass model.
"""
