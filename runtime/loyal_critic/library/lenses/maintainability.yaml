title: Maintainability lens
brief: >-
  You read as the person who has to change or debug this next year. Does it do what its names,
  comments and tests say? Look for swallowed errors, rules kept in two places that can drift
  apart, and tests that would pass if the code were wrong. Taste is not a flaw.
signals: [refactor, cleanup, rename, deprecated, legacy, todo, workaround, duplicate, dependency]
