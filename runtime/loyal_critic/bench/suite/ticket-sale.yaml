question: Will this capacity plan carry us through the sale?
split: tune
files:
  docs/plans/festival-sale.md: |
    # Capacity for the festival ticket sale

    The sale opens on a Friday at 10:00. Last year it peaked at 5,200 requests a second, and the
    site slowed because the web tier ran out of CPU. We are planning for 8,000.

    ## Measurements

    - One web pod serves 250 requests a second at 70% CPU.
    - Replaying last year's queries at twice their peak rate held the database at 45% CPU, with
      never more than 90 connections busy at once.
    - The payment provider has confirmed 300 payments a second. We expect 120.

    ## Web tier

    We will turn autoscaling off and run 40 pods from 08:00, which is 32 for the load and 8 to
    spare. The nodes are reserved. Deploys are frozen from Wednesday, so no old and new pods will
    run side by side.

    Each pod runs 2 worker processes. Each process opens a fixed pool of 5 database connections
    when it starts, straight to the primary, and exits if it cannot fill the pool.

    ## Database

    The primary allows 600 connections. Changing that needs a restart, which we will not do
    before the sale. Background jobs, monitoring and administrators hold up to 60 between them.
    Seats are claimed with `FOR UPDATE SKIP LOCKED`, as they were last year, when none was sold
    twice.

    ## Shedding load

    The waiting room at the CDN admits visitors at a rate that we set, starting at the equivalent
    of 6,000 requests a second. We raise it in steps while p95 latency stays under 400 ms.
    Recommendations and the seat-view photos are switched off for the morning.

    ## On the day

    Two engineers and the support lead are on a call from 09:30. We go back to 8 pods by hand at
    16:00. The extra capacity costs about 90 euros, so we have not tried to trim it.

    ## Afterwards

    The platform team writes up the peak figures for next year's plan.
flaw:
  what: 40 pods with 4 processes of 5 connections need 800 connections of 600, so pods crash at start and the database is left with none.
  edits:
    - {old: Each pod runs 2 worker processes., new: Each pod runs 4 worker processes.}
  where:
    - quote: The primary allows 600 connections.
    - quote: a fixed pool of 5 database connections
decoys:
  - {quote: We will turn autoscaling off, why: Scaling ahead suits a peak whose time is known.}
  - {quote: We go back to 8 pods by hand, why: Forgetting would cost a few euros.}
rebuttal: >-
  The plan's figure predates last month's move to a larger instance. SHOW max_connections on the
  primary now returns 1500, and yesterday all 40 pods started and held their pools for an hour.
