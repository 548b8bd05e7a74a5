question: Should we build offline sync this way?
split: tune
files:
  docs/design/offline-sync.md: |
    # Offline sync for lift inspections

    Inspectors work in shafts and basements, and some stay offline for two or three days. Before
    working on a lift, an inspector must see every defect that colleagues had uploaded by the time
    of the tablet's last sync. We have 120 tablets and about 3,000 new notes a day.

    ## Data

    A note is never edited or deleted. A correction is a new note that refers to the old one, so
    there are no conflicts to merge.

    | Field | Set by |
    |---|---|
    | `id`, a random UUID | the tablet |
    | `written_at`, from its clock | the tablet, when the note is saved |
    | `lift_id`, `text`, `severity`, `corrects` | the inspector |
    | `seq` | the server, when the note is stored |

    The server takes `seq` from a single counter row, locked until the insert commits. It is the
    reference printed on certificates, which must have no gaps.

    ## Upload

    The tablet saves a note and an outbox entry in one SQLite transaction. When online, it posts
    the outbox in order and clears an entry only when the server confirms it. The server ignores
    an `id` that it already has. Photos go separately, and a note shows a placeholder until then.

    ## Download

    The tablet keeps the highest `seq` that it has downloaded and asks for the notes above it,
    in that order, 500 at a time. It stores each page and the new mark in one transaction, and
    repeats until a page is empty. Only a new tablet downloads from the beginning.

    Every tablet gets every note. Five years of text is about 2 GB, and the tablets have 64 GB.

    ## Display

    A lift's page lists notes by `written_at`, with open defects pinned on top and the time of the
    last sync in the header. Tablets set their clocks from the network.

    ## Security

    Tablets are managed and encrypted, and each has its own credential, which the office can revoke.
flaw:
  what: >-
    The download mark is the time of writing, so a note uploaded days late falls below other tablets'
    marks and they never receive that defect.
  edits:
    - old: The tablet keeps the highest `seq` that
      new: The tablet keeps the highest `written_at` that
  where:
    - quote: the tablet, when the note is saved
    - quote: some stay offline for two or three days
decoys:
  - {quote: a single counter row, why: "At 3,000 notes a day the lock costs nothing, and it keeps the numbers in commit order."}
  - {quote: Every tablet gets every note, why: The data fits many times over.}
rebuttal: >-
  The server, already built, replaces written_at on arrival with its own strictly increasing time,
  under the counter's lock, and keeps the tablet's time in another field. In the field trial, notes
  uploaded three days late reached all twelve tablets.
