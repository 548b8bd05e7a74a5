question: Does this layout meet the availability goal?
split: held-out
files:
  docs/design/coordination-cluster.md: |
    # A coordination cluster for the dispatch system

    Taxi dispatch uses etcd to elect one matcher for each city. Without a working cluster the
    matchers' leases lapse in 15 seconds and no rides are assigned. All three members now sit in
    one building, and a power cut there in March stopped dispatch for two hours.

    ## Goal

    Dispatch resumes within a minute, with nobody stepping in, after the loss of any one site.

    ## Sites

    | Site | What it is | Round trip to the others |
    |---|---|---|
    | North | Our main racks | 2 to 6 ms |
    | South | Our second racks, on another grid supply | 2 to 7 ms |
    | Cloud | A nearby region, with its own link to each | 6 to 7 ms |

    Matchers and the ride database already run in both North and South, and either site can carry
    the whole load. The database fails over by itself, with a witness in Cloud; it took 25 seconds
    in May's test.

    ## Layout

    Five voting members: two in North, two in South and one in Cloud.

    Each has a dedicated SSD and its own host. The data is under 50 MB. We keep the default
    heartbeat of 100 ms and election timeout of one second. Members and clients use mutual TLS,
    and every client is given all five addresses. A matcher's writes carry its lease's revision,
    so the ride database rejects a matcher that has been replaced.

    ## Getting there

    We add each new member as a learner, wait for it to catch up and promote it, one at a time,
    and remove any old member that is no longer wanted last. This happens on a weekday morning,
    after a snapshot.

    ## Running it

    An hourly snapshot goes to object storage in Cloud. Leases are short-lived and the rest is
    configuration that is also in Git, so an hour's loss is harmless. The platform on-call is paged
    when any member is down for five minutes. Upgrades go one member at a time.
flaw:
  what: With three of five voters in North, losing North loses the quorum, which is the outage that the design must survive.
  edits:
    - old: "two in North, two in South and one in Cloud."
      new: "three in North, one in South and one in Cloud."
  where:
    - quote: after the loss of any one site
decoys:
  - {quote: We keep the default heartbeat, why: The defaults suit round trips under 10 ms.}
  - {quote: An hourly snapshot, why: Nothing that changes within the hour needs to survive.}
rebuttal: >-
  The third North host is in the annex, a separate building 9 km away with its own supply and its own
  links to South and Cloud; only the inventory calls it North. In last week's drill we cut power to
  the main racks, and the annex, South and Cloud elected a leader in three seconds.
