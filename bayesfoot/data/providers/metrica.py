"""metrica."""

from bayesfoot.data.providers.feeds import Provider

PROVIDER = Provider("metrica")
