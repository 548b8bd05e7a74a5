"""A run's report, as a reader sees it."""

import re
from html import unescape

from loyal_critic.store import results


def left_by(run):
    return (run.folder / results.REPORT).read_text("utf-8")


def words(page, id=None):
    part = re.search(rf'(?s)<section id="{id}".*?</section>', page)[0] if id else page
    return " ".join(unescape(re.sub(r"<[^>]*>", "", part)).split())
