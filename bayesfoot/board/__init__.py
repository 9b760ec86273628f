"""The board: a page on which a pass is tried out, and the local server that answers it."""
