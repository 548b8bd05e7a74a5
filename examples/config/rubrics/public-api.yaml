# An objection is upheld only if the judge answers yes to each of these.
criteria:
  - id: grounded
    question: Read in context, does the cited source say what the objection claims?
  - id: reaches-callers
    question: Would a caller who follows the documentation get a wrong result or an error?
  - id: in-scope
    question: Does this work bring the flaw in, or make it worse?
  - id: survives
    question: Does the objection still hold after the defence?
severities:
  blocker: Code that works today breaks, or loses data, without warning.
  major: Callers must change their code, and are told so by a clear error.
  minor: An inconsistency that callers can live with.
# The options of a choice are scored on these.
merits:
  - id: stability
    question: Could this interface stay as it is for years?
    weight: 3
  - id: clarity
    question: Would a caller guess right without reading the documentation?
