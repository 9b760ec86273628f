"""statsbomb."""

from bayesfoot.data.providers.feeds import Provider

PROVIDER = Provider("statsbomb")
