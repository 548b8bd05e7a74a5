"""What a verdict has to say of the files, parts, images and rules that went unseen."""

from collections.abc import Iterator

from loyal_critic.core import overflow
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.matter import Matter
from loyal_critic.core.text import some


def omissions(matter: Matter) -> list[str]:
    return [f"{exhibit.name}: {part}" for exhibit in matter.exhibits for part in exhibit.omitted]


def caveats(ledger: Ledger) -> Iterator[str]:
    matter = ledger.matter
    if matter.listed:
        yield f"Not read: {some(f'{item.name} ({item.why})' for item in matter.listed)}."
    if omitted := omissions(matter):
        yield f"Not seen: {some(omitted)}."
    if cut := [f"{rules.name} ({rules.left_out})" for rules in matter.rules if rules.left_out]:
        yield f"House rules left out: {some(cut)}."
    replies = [r for r in ledger.replies.values() if r.seat != ledger.terms.clerk.name]
    seeing = {replied.seat for replied in replies if replied.reply.saw_pictures}
    blind = dict.fromkeys(ledger.seat(r.seat).title for r in replies if r.seat not in seeing)
    if matter.pictures and blind:
        names = some(picture.name for picture in matter.pictures)
        yield f"Images not seen by {some(blind) if seeing else 'any seat'}: {names}."
    if unread := dict.fromkeys(name for part in overflow.unread(ledger) for name in part.exhibits):
        yield f"Not read in full: {some(unread)}."
