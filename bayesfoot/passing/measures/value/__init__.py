"""What the ball and a pass are worth, in goals.

`model.StateValue` is the one interface. `fitting` makes its posterior from events, `stakes` joins
it to a pass model, and `table` answers `passes value`.
"""
