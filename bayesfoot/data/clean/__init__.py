"""One rule each for the clock, the scale, the direction of play, copies and identity.

Tables of events, kicks and tracking share them. What has one reading is put right with a warning,
and the rest is refused.
"""
