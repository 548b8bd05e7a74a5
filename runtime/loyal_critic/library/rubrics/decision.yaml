criteria:
  - id: grounded
    question: >-
      Is what the objection rests on true? A quote must say this in context. A claim about the world
      must be well established, and may not invent facts about the person's situation.
  - id: concrete
    question: Is there a specific, plausible way in which this turns out badly for the person asking?
  - id: in-scope
    question: >-
      Does it come with this course in particular? What is equally true of every option is not in
      scope.
  - id: survives
    question: >-
      Does it still hold after the best answer to it? A concession is not proof, and a weak answer
      does not make a weak objection strong.
severities:
  blocker: It breaks a stated constraint, or risks a loss that the person could not recover from.
  major: It could change the decision, or needs a safeguard before going ahead.
  minor: It is worth knowing, and would not change the decision.
merits:
  - id: fit
    weight: 3
    question: How well does it serve the person's stated goals, priorities and constraints?
  - id: evidence
    weight: 2
    question: How well does checked evidence or sound reasoning support it?
  - id: risk
    weight: 2
    question: How safe is it, given the objections that hold and how easily it is undone?
  - id: cost
    weight: 1
    question: How little money, time and effort does it take?
