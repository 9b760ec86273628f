"""Who completes more passes than he should, from events or from kick tables."""
