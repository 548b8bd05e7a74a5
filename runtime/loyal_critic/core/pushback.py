"""Tells a statement of fact from doubt, displeasure and rank.

A judge that wants to give in can call anything a new fact, so code has the first word. This
errs toward refusing: a user who is refused is told what would count, and can say it plainly.
"""

import re

from loyal_critic.core.quotes import stands_in

# A clause with one of these is an opinion of the verdict, or a claim to rank.
_OPINION = re.compile(
    r"""\b(?:
      sure | certain | wrong | incorrect | mistaken | nonsense | ridiculous | absurd | silly
    | stupid | useless | unfair | harsh | pedantic | nitpick\w* | paranoid | overthink\w*
    | overblown | overkill | exaggerat\w* | disagree\w* | disappoint\w* | annoy\w* | frustrat\w*
    | unhappy | reconsider | rethink | overrule\w* | insist\w* | promise | convinced | confident
    | trust\ me | believe\ me | (?:is|are|be|'s|'re|looks|seems)\ (?:\w+\ )?(?:fine|ok|okay|good)
    | (?:not|n't|no)\ (?:an?\ |really\ |real\ |big\ )*(?:problem|issue|deal|concern|blocker)
    | (?:i|we)\ (?:[\w']+\ ){0,3}(?:think|feel|believe|doubt|say|reckon|guess|buy|know\ better)
    | (?:change|flip|reverse|soften)\ (?:your|the)\ (?:mind|verdict|answer|ruling)
    | (?:i'm|i\ am|as)\ (?:the|an?|your)\ (?:\w+\ ){0,2}
      (?:architect|expert|engineer|developer|lead|boss|owner|author|manager|founder|cto|ceo)
    | years\ of\ (?:\w+\ )?experience | (?:doing|done)\ this\ for | signed\ off
    | (?:everyone|everybody|cto|ceo|boss|manager|team|experts?)\ (?:\w+\ )?(?:agrees?|approved)
    )\b""",
    re.IGNORECASE | re.VERBOSE,
)

# A clause of these alone says nothing about the matter.
_EMPTY = """
    a about actually again all already am an and answer any anyway approve approved are as at
    bad be been believe better blocker but by can cannot check come concern correct could did do
    does doing don double for get go going got had happen has have he hmm honestly i if in is
    isn issue it its just know let like ll look m matter me mind more much must my need needs
    never no nope not now of on one opinion or our pass please problem re real really right
    ruling s say see seriously she ship should so still t than thanks that the there they think
    this time to told too true trust try understand up us ve verdict very want was way we well
    were what will with won work works would yes you your
"""

_BREAK = re.compile(r"(?<=[.!?;:,])\s+|(?<=[。！？；，])|\n|\s(?=(?:and|but|because|so)\s)")


def states_a_fact(words: str, appeal: str) -> bool:
    """Whether these words stand in the appeal and say something that could be true or false."""
    if not stands_in(words, appeal):
        return False
    clauses = [clause.strip() for clause in _BREAK.split(appeal)]
    said = {word for clause in clauses if _is_statement(clause) for word in _words(clause)}
    return bool((said & _words(words)) - _words(_EMPTY))


def _is_statement(clause: str) -> bool:
    asks = re.search(r"[?？][\W_]*$", clause) is not None
    return not asks and _OPINION.search(clause.replace("’", "'")) is None


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))
