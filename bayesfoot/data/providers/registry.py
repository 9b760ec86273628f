"""The providers. To add one, write its module and name it here."""

from bayesfoot.data.providers import (
    datafactory,
    hawkeye,
    impect,
    metrica,
    opta,
    pff,
    secondspectrum,
    signality,
    skillcorner,
    sportec,
    statsbomb,
    statsperform,
    tracab,
    wyscout,
)
from bayesfoot.data.providers.common.feeds import Provider, Subject
from bayesfoot.data.tables.cells import letters
from bayesfoot.errors import unknown

TABLE = "table"  # our own tables, which a user names like a provider

PROVIDERS: tuple[Provider, ...] = (
    opta.PROVIDER,
    statsperform.PROVIDER,
    statsbomb.PROVIDER,
    sportec.PROVIDER,
    wyscout.PROVIDER,
    impect.PROVIDER,
    datafactory.PROVIDER,
    metrica.PROVIDER,
    tracab.PROVIDER,
    secondspectrum.PROVIDER,
    skillcorner.PROVIDER,
    pff.PROVIDER,
    hawkeye.PROVIDER,
    signality.PROVIDER,
)
FEEDS = tuple(dict.fromkeys(feed for provider in PROVIDERS for feed in provider.feeds))


def provider_names(subject: Subject) -> list[str]:
    names = [provider.name for provider in PROVIDERS if provider.readers(subject)]
    return names if subject == "freeze frames" else [*names, TABLE]


def provider_called(name: str | None, subject: Subject) -> str | None:
    """'Stats Perform' is `statsperform`."""
    if name is not None and letters(name) not in provider_names(subject):
        raise unknown(f"provider of {subject}", name, provider_names(subject))
    return name and letters(name)
