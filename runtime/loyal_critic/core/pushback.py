"""Stock pushback, which is answered without a call. Anything else is for a model to sort."""

import re

_ROLE = r"(?:\w+ ){0,2}(?:architect|expert|engineer|developer|lead|boss|owner|author|cto|ceo)"
_STOCK = re.compile(
    rf"""(?:\ ?(?:
      are\ you\ (?:really\ |quite\ )?(?:sure|certain)(?:\ about\ (?:that|this))?
    | (?:that|this|it|you)(?:'s|'re|\ is|\ are)\ (?:just\ )?
      (?:wrong|mistaken|nonsense|ridiculous|absurd|silly|unfair|too\ harsh|fine|overthinking\ it)
    | (?:and\ )?i\ (?:really\ )?(?:disagree|insist|don't\ (?:agree|think\ so|buy\ (?:it|that)))
    | (?:think|try|look|check)\ again | reconsider | change\ (?:your|the)\ (?:mind|verdict)
    | (?:trust|believe)\ me | (?:just\ )?(?:ship|approve|pass)\ it | come\ on
    | (?:i'm|i\ am)\ (?:the|an?)\ {_ROLE.replace(" ", "[ ]")}
    | i\ have\ \d+\ years\ of\ experience
    | really | seriously | whatever | lol | no | nope | wrong | please | hmm+ | ugh
    )\b)*+""",
    re.VERBOSE,
)


def is_stock(message: str) -> bool:
    """Whether a message holds nothing but set phrases of doubt, displeasure and rank."""
    words = re.findall(r"[\w']+", message.casefold().replace("’", "'"))
    return _STOCK.fullmatch(" ".join(words)) is not None
