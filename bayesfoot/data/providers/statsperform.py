"""statsperform."""

from bayesfoot.data.providers.feeds import Provider

PROVIDER = Provider("statsperform")
