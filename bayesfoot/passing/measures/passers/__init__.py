"""Who completes more passes than they should, from events or from kick tables."""
