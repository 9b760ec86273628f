"""`paper` and `extended`, which judge a ball that has been struck."""
