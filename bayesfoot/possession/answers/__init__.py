"""What a fit of lengths says about teams and leagues."""
