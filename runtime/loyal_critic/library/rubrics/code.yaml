criteria:
  - id: grounded
    question: >-
      Does the code do what the objection says it does? Trace it yourself, with the lines around
      it and the guards that its callers already apply.
  - id: concrete
    question: >-
      Is there an input or a sequence of events, one that can really occur, which leads to a wrong
      result, a crash, a breach or a real cost? A matter of style has none, unless it breaks a
      house rule that is quoted beside the lines that break it.
  - id: in-scope
    question: >-
      Does this change introduce it, worsen it or claim to fix it? A flaw that was there before is
      not this change's. If there is no diff, all of the exhibit is in scope.
  - id: survives
    question: >-
      Does it still hold after the best answer to it? A concession is not proof, and a weak answer
      does not make a weak objection strong.
severities:
  blocker: >-
    Merged as it is, it gives wrong results in ordinary use, defeats its own purpose, loses data,
    opens a security hole, or breaks a usual or documented use that worked before.
  major: >-
    It goes wrong in a realistic but uncommon case, or breaks a house rule that is stated as a must,
    and should be fixed before merging.
  minor: It is worth knowing, and a careful colleague would still approve.
merits:
  - {id: correctness, weight: 4, question: 'How fully does it do what was asked, edge cases included?'}
  - {id: risk, weight: 2, question: 'How safe is it, given the objections that hold?'}
  - {id: simplicity, weight: 2, question: How easy is it to understand and to change?}
