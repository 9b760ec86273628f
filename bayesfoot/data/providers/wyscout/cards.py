"""One row for each card. Wyscout logs a few twice, and a few in the wrong colour."""

from bayesfoot.data.events.columns import KICK_OFF_SECONDS
from bayesfoot.data.providers.common.rows import Row
from bayesfoot.data.providers.wyscout.sheets import Change, Report
from bayesfoot.data.providers.wyscout.timeline import Timeline

_SAME_CARD = 10.0  # seconds
_WALK_OFF = 120.0  # seconds within which a card and a player's last touch may be in either order


def with_cards_settled(rows: list[Row], timeline: Timeline, report: Report) -> list[Row]:
    """A second yellow is a red, and a red for someone who plays on is none."""
    logged = sorted((row for row in rows if row.type == "card"), key=lambda r: (r.period, r.time))
    on_sheet = {change.off for change in report.sendings_off}
    cards: list[Row] = []
    for card in logged:
        player = card.player_id
        last = next((one for one in reversed(cards) if player and one.player_id == player), None)
        if last and (last.card == "red" or (card.card == "yellow" and _is_same(last, card))):
            continue
        if card.card == "yellow" and not last:
            cards.append(card)
        elif player in on_sheet or not _plays_on(card, timeline):
            cards.append(card._replace(card="red"))
        elif not last:
            cards.append(card._replace(card="yellow"))
    for change in report.sendings_off:
        cards = _with_sending_off(cards, change, timeline, report)
    return [row for row in rows if row.type != "card"] + cards


def _with_sending_off(
    cards: list[Row], change: Change, timeline: Timeline, report: Report
) -> list[Row]:
    """The sheet's is added only if the player was on the pitch, and takes no further part."""
    reds = (card for card in cards if card.card == "red" and card.team_id == change.team)
    if any(red.player_id == change.off or _is_about(red, change, None) for red in reds):
        return cards
    was_replaced = any(other.off == change.off for other in report.changes)
    if was_replaced or not timeline.touches(change.off):
        return cards
    shown = next((card for card in reversed(cards) if _is_about(card, change, change.off)), None)
    period, time = timeline.stated(change)
    red = shown or Row(f"card-{change.off}", period, time, "card", change.team, change.off)
    if _plays_on(red, timeline):
        return cards
    if not shown:
        period, time = timeline.moment(change) or (period, time)
        red = red._replace(period=period, time=time)
    return [*(card for card in cards if card is not shown), red._replace(card="red")]


def _is_same(first: Row, second: Row) -> bool:
    return first.period == second.period and second.time - first.time <= _SAME_CARD


def _is_about(card: Row, change: Change, player: str | None) -> bool:
    """Is it that player's, and in about the sheet's minute?"""
    clock = KICK_OFF_SECONDS[card.period] + card.time
    return card.player_id == player and abs(clock - 60 * (change.minute or 0)) <= _WALK_OFF


def _plays_on(card: Row, timeline: Timeline) -> bool:
    gone = (card.period, card.time + _WALK_OFF)
    # One touch may be a team-mate's, under the wrong id.
    return sum(touch > gone for touch in timeline.touches(card.player_id)) > 1
