"""What follows from a pass model: efficiency, value, options and decisions."""
