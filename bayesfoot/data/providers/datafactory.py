"""datafactory."""

from bayesfoot.data.providers.feeds import Provider

PROVIDER = Provider("datafactory")
