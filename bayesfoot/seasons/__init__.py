"""Working through a season match by match: on every core or a cluster, and resumably."""
