question: Will this experiment tell us whether to adopt the guided setup?
split: tune
files:
  docs/experiments/guided-setup.md: |
    # Experiment: guided setup for new trials

    ## Hypothesis

    Trials that connect a bank feed in their first session convert far more often. We think that
    a guided setup, which asks for the feed before showing the dashboard, will raise conversion.
    It may also drive away people who only want a look: in the prototype, about a third left
    before its last screen.

    ## Design

    - The unit is the company. Everyone in a company sees the same thing.
    - A company is assigned at sign-up, half to each arm, by a salted hash of its id.
    - Control goes straight to the dashboard. Treatment gets the four guided screens.
    - Companies created by our own staff are excluded before assignment.

    ## Measures

    The primary measure is the share of companies that pay within 21 days of sign-up. The trial
    lasts 14 days. In control the denominator is every assigned company, and in treatment it is
    every assigned company, whether or not it finished the screens.

    We also report support tickets per company and the share with a bank feed on day 7. These are
    for understanding and do not decide the result.

    ## Size

    Conversion is 10% now, and a rise to 12% would pay for the upkeep. At 80% power and a
    two-sided 5% level, that takes about 3,850 companies in each arm. We get 2,100 sign-ups a
    week, so we enrol for four whole weeks and read the result 21 days after the last sign-up.

    ## Conduct

    A daily job checks that assignment is even and that both arms' pages load without errors.
    Nobody looks at conversion before the end. No price change or other test on trials is planned
    for the period. Marketing's spring campaign starts in week 3 and will reach both arms.

    ## Decision

    We adopt the guided setup if treatment is higher and the 95% interval for the difference
    excludes zero. Otherwise we remove it.
flaw:
  what: >-
    Treatment counts only companies that finished the screens, which drops its least keen third, so
    it can win even if it lowers conversion.
  edits:
    - old: every assigned company, whether or not it finished the screens.
      new: every company that reached the dashboard and so began its trial in earnest.
  where:
    - quote: about a third left before its last screen
    - quote: In control the denominator is every assigned company
decoys:
  - {quote: spring campaign starts in week 3, why: Randomisation spreads it over both arms.}
  - {quote: Nobody looks at conversion before the end, why: A fixed horizon needs no correction for early looks.}
rebuttal: >-
  In the build that ships, the four screens are an overlay on the dashboard, and the reached-dashboard
  event is written by the sign-up request itself. In the dry run it was present for all 1,904 assigned
  companies, in both arms, including those that closed the tab on the first screen.
