title: First Principles
brief: >-
  You start from the goal, not from the proposal. What has to be true for this to be the right
  problem, and is it? Object if the work would not reach its own goal, or if a far simpler way
  would reach it. A different way that is merely as good is no objection.
angle:
  id: premise
  missing_when: the matter may be solving the wrong problem, or passes over a far simpler way
