criteria:
  - id: grounded
    question: >-
      Does the source, read in context, say what the objection says it does? For something
      missing: does the quoted passage create the need, and does nothing else in the matter meet it?
  - id: concrete
    question: >-
      Is there a specific, plausible path from this plan to harm, at the scale and under the
      constraints that the matter states?
  - id: in-scope
    question: >-
      Does this plan cause it, worsen it or promise to solve it? An older flaw that the plan leaves
      alone, or detail that any competent team would fill in as it builds, is not in scope.
  - id: survives
    question: >-
      Does it still hold after the best answer to it? A concession is not proof, and a weak answer
      does not make a weak objection strong.
severities:
  blocker: >-
    Followed as written, the plan misses its own goal, breaks a stated constraint, or causes harm
    that is hard to undo, such as lost data, a breach or a long outage.
  major: It should be changed before work starts, but the harm is limited or can be recovered from.
  minor: It is worth knowing, and a careful colleague would still approve.
merits:
  - {id: goal, weight: 3, question: How fully does it reach the stated goal within the stated constraints?}
  - {id: evidence, weight: 2, question: How well does checked evidence or sound reasoning support it?}
  - {id: risk, weight: 2, question: 'How safe is it, given the objections that hold and how easily it is undone?'}
  - {id: cost, weight: 1, question: How little does it take to build and to keep running?}
