"""Whether finding a quote stays linear: a 200 KB diff of one file, and ten times that.

python timings/quotes.py
"""

import re
import time

from rig import row

from loyal_critic.core import evidence, quotes
from loyal_critic.core.matter import Exhibit, Matter
from loyal_critic.core.replies import Citation
from loyal_critic.intake import differ

SMALL = 200_000
CODE = "value_{n} = compute(orders, {n})  # the *total* so far\n"
LAST = "the_last = line(of, it)"

# By name: the file, a line that fills it, and the quote.
CASES = {
    "at the end": ("a.py", CODE, LAST),
    "at the end, with a diff's sign": ("a.py", CODE, f"+{LAST}"),
    "a near miss": ("a.py", CODE, "compute(orders, -1)"),
    "a miss in every reading": ("a.md", CODE, "     7\t“Compute **orders** &lt; … far.”"),
    "a start that is everywhere": ("a.md", "aa " * 20 + "\n", "aa " * 60 + "bb"),
    "many gaps": ("a.md", "aa " * 20 + "\n", "aa ... " * 60 + "bb"),
    "gaps that span the file": ("a.md", "aa, or else\n", f"aa ... {LAST} ... bb"),
    "emphasis that never closes": ("a.md", " _a *b [c `" * 6 + "\n", "no such words"),
    "one line of white space": ("a.md", " " * 60, "the_last word"),
    "one line of digits": ("a.md", "1" * 60, "11 words"),
}


def matter(name, line, size):
    text = "".join(line.replace("{n}", f"{n:06}") for n in range(size // len(line))) + f"\n{LAST}\n"
    change = Exhibit(name, "change", text, patch=differ.diff(name, None, text))
    return Matter("Sound?", "/project", exhibits=(change,))


def seconds(citation, matter):
    """Processor time, with nothing kept from an earlier check."""
    re.purge()
    quotes._bare.cache_clear()
    began = time.process_time()
    found = evidence.check(citation, matter)
    took = time.process_time() - began
    assert found.quoted == citation.quote.endswith(LAST)
    return took


def main():
    row("A quote in 10 x the diff", "Measured", "Target")
    for case, (name, line, quote) in CASES.items():
        citation = Citation(name, 10**6, quote)
        both = [matter(name, line, size) for size in (SMALL, 10 * SMALL)]
        small, large = (min(seconds(citation, each) for _ in range(2)) for each in both)
        row(case, f"{large / small:.1f} x", "<= 12 x", f"{small:.2f} s, then {large:.2f} s")


if __name__ == "__main__":
    main()
