"""tracab."""

from bayesfoot.data.providers.feeds import Provider

PROVIDER = Provider("tracab")
