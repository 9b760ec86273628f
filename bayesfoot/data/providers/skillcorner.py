"""skillcorner."""

from bayesfoot.data.providers.feeds import Provider

PROVIDER = Provider("skillcorner")
