"""hawkeye."""

from bayesfoot.data.providers.feeds import Provider

PROVIDER = Provider("hawkeye")
