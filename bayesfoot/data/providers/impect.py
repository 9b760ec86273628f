"""impect."""

from bayesfoot.data.providers.feeds import Provider

PROVIDER = Provider("impect")
