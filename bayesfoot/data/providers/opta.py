"""opta."""

from bayesfoot.data.providers.feeds import Provider

PROVIDER = Provider("opta")
