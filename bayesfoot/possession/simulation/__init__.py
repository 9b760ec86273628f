"""New matches between two teams."""
