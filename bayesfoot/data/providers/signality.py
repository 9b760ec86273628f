"""signality."""

from bayesfoot.data.providers.feeds import Provider

PROVIDER = Provider("signality")
