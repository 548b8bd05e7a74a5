question: Should we move the job to a queue as designed?
split: tune
files:
  docs/design/statement-queue.md: |
    # Render owners' statements from a queue

    Each month we render a PDF pack for each of 1,800 buildings. One cron process does them in
    turn, takes four days, and starts again from the top if it crashes. Property managers want
    the packs by the morning of the 2nd.

    ## Sizes

    | Buildings | Count | Time for one pack |
    |---|---|---|
    | Under 50 flats | 1,500 | about 1 minute |
    | 50 to 300 flats | 260 | 4 to 12 minutes |
    | Over 300 flats | 40 | 35 to 50 minutes |

    A pack is one call into the rendering library, which cannot be split or resumed.

    ## Design

    The books close at midnight, and the replica has the figures within seconds.
    At 01:00 on the 1st, a scheduler puts one message for each building on a standard SQS queue,
    largest first. Twenty workers each take one message at a time, render the pack from the closed
    month's figures, upload it and delete the message. The run should take about five hours.

    The queue's visibility timeout is 90 minutes. Each worker also has a watchdog, which kills it
    when its message's timeout runs out, so that a hung render cannot hold a worker. After three
    receives, a message moves to a dead-letter queue, which alerts the team.

    ## Repeats

    SQS may deliver a message twice. A pack is written to `packs/<month>/<building>.pdf` in one
    upload, and the same figures give the same pack, so a repeat only wastes time. Workers send
    no mail: managers download the packs from the portal.

    ## Load and cost

    Workers read from the reporting replica, where twenty of their queries at once used 30% of the
    CPU in a trial. They run on demand and stop when no message is waiting or in flight, for about
    15 dollars a month. Spot instances would save too little to matter.

    ## Rollout

    At 12:00 on the 1st a check compares the packs with the list of buildings and alerts on any gap.
    We keep the cron job, switched off, for two months.
flaw:
  what: The watchdog kills a render at 30 minutes and the 40 largest packs take at least 35, so they can never be produced.
  edits:
    - {old: visibility timeout is 90 minutes., new: visibility timeout is 30 minutes.}
  where:
    - quote: 35 to 50 minutes
    - quote: kills it when its message's timeout runs out
decoys:
  - {quote: standard SQS queue, why: "Repeats are harmless and order only affects speed, so FIFO is not needed."}
  - {quote: They run on demand, why: The cost is too small to tune.}
rebuttal: >-
  The sizes table was measured on the old cron host. On the workers' instance type we rendered all 40
  of the largest buildings yesterday, twenty at once, and the slowest took 14 minutes.
