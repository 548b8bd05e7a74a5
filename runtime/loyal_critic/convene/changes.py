"""What has changed in the work since it was ruled on."""

from collections.abc import Iterable

from loyal_critic.core import overflow
from loyal_critic.core.entries import Appeal, Changed
from loyal_critic.core.errors import BadInput
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.matter import Exhibit, Matter
from loyal_critic.core.sources import is_prose
from loyal_critic.intake import differ


def appeal_of(ledger: Ledger, text: str, exhibits: Iterable[Exhibit]) -> Appeal:
    new = since(ledger.matter, exhibits)
    if sum(map(len, new.changes)) > overflow.INLINE_CHARS:
        raise BadInput("Too much has changed for an appeal. Judge it afresh, with --compare.")
    return Appeal(new.exhibits, new.changes, all_read=not overflow.unread(ledger), text=text)


def since(before: Matter, now: Iterable[Exhibit]) -> Changed:
    """The exhibits that are not as they were judged. Of two with one name, the first counts."""
    judged = {exhibit.name: exhibit for exhibit in before.exhibits}
    news: dict[str, tuple[Exhibit, str]] = {}
    for exhibit in now:
        was = judged.get(exhibit.name) or judged.get(exhibit.old_name)
        news.setdefault(exhibit.name, (exhibit, _change(was, exhibit)))
    changed = [(exhibit, change) for exhibit, change in news.values() if change]
    return Changed(tuple(e for e, _ in changed), tuple(change for _, change in changed))


def _change(was: Exhibit | None, now: Exhibit) -> str:
    """Nothing, if saving a document is all that happened to it."""

    def filled(text: str) -> list[str]:
        return [line.rstrip(" \t") for line in text.split("\n") if line.strip(" \t")]

    if not was:
        return now.patch or differ.diff(now.name, None, now.text)
    if was.text == now.text and was.pictures != now.pictures:
        return f"note: the images of {now.name} have changed, and its text has not"
    if was.text == now.text:  # its mode or its name may still have changed
        header, before = (e.patch.partition("\n@@ ")[0] for e in (now, was))
        return header if was.kind == now.kind and header != before else ""
    if now.kind != "change" and is_prose(now.name) and filled(was.text) == filled(now.text):
        return ""
    return differ.diff(now.name, was.text, now.text)
