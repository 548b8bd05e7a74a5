question: Should we build this design?
split: tune
files:
  docs/design/parcel-events.md: |
    # Publish parcel status through Kafka

    The tracking page polls the operations database and now causes a third of its load. We will
    publish status changes and let tracking keep its own table.

    ## Events

    A parcel moves through about eight depots and vans, and corrections often follow a scan within
    a second. The operations service serialises the changes to each parcel. It writes an event to
    an outbox table in the same transaction as the change:

        {"event_id": "...", "parcel_id": "...", "depot_id": "...", "status": "out_for_delivery"}

    One relay reads the outbox in commit order from the database's log and publishes it, with
    `acks=all` and idempotence on. We expect 400 events a second, and 1,500 in December.

    ## Topic

    | Setting | Value |
    |---|---|
    | Name | `parcel-status` |
    | Partitions | 24, fixed |
    | Message key | `parcel_id` |
    | Replicas | 3, at least 2 in sync |
    | Retention | 7 days |

    ## Consumer

    Six instances share the partitions, and each handles a partition's messages one at a time.
    In one transaction it records the `event_id`, skipping any that it has seen, and overwrites
    the parcel's status with the event's. It commits the offset afterwards. Customers and
    support agents see that status on the page. A lag of over a minute pages the tracking team.

    A message that cannot be parsed stops its partition and pages the tracking team. We prefer
    that to a dead-letter topic, because the relay is the only producer.

    ## Rollout

    We load the table from a snapshot taken at a known position in the log and start the relay
    from that position. The page moves over behind a flag, and polling stays available for a
    month. If the consumer is ever down beyond the retention, we load a new snapshot.
flaw:
  what: >-
    Keyed by event, one parcel's events land on different partitions and are applied out of order,
    so an older status overwrites its correction and the page stays wrong.
  edits:
    - {old: "| Message key | `parcel_id` |", new: "| Message key | `event_id` |"}
  where:
    - quote: overwrites the parcel's status with the event's
decoys:
  - {quote: One relay reads the outbox, why: The outbox keeps events while the relay is down.}
  - {quote: stops its partition, why: It is a stated choice that keeps events in order.}
rebuttal: >-
  The shared producer library that the relay uses has a custom partitioner that ignores the message
  key and hashes the parcel_id field. In a staging run of two million events, no parcel's events
  appeared on more than one partition.
