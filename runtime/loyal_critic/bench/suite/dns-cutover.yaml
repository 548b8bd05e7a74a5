question: Can we go ahead with this cutover?
split: tune
files:
  docs/plans/hosting-cutover.md: |
    # Move the booking site to the new host

    Our contract with the old host ends on Sunday 28 June at midnight, when its servers and
    addresses are withdrawn. Hotels take bookings through us around the clock. They have agreed
    to one pause of up to 20 minutes, and to nothing longer.

    ## Where we are

    The application has run at the new host for three weeks against a streaming replica, and has
    passed the full test suite and a load test on a copy. Uploads are already in object storage
    that both sides use. The certificate is installed on both, and renews by DNS challenge.

    `book.example.com` is an A record with a TTL of 48 hours. Our DNS provider is independent of
    both hosts and does not change. The payment provider has allowed the new outbound addresses.

    ## Schedule

    | When | Step |
    |---|---|
    | Thursday 18 June, 09:00 | Lower the record's TTL to 60 seconds |
    | Monday 22 June, 15:00 | Go or no-go meeting; freeze deploys |
    | Tuesday 23 June, 03:00 | Old site serves a static maintenance page from now on; stop its jobs |
    | 03:03 | Confirm that the replica has caught up, then promote it |
    | 03:06 | Make and cancel a test booking at the new host, by its address |
    | 03:10 | Point the record at the new host and start its jobs |
    | 03:15 | Confirm from outside, and tell the hotels |
    | Friday 26 June | Wipe the old servers; raise the TTL to one hour |

    ## Going back

    Before 03:10 we can drop the maintenance page, restart the old jobs and rebuild the replica,
    which leaves Thursday for a second try. After 03:10 new bookings exist only at the new host,
    so we fix forward. The new host has its own standby and tested backups.

    ## People

    One engineer runs the steps and a second checks each. The rehearsal on staging took eleven
    minutes. The support lead has drafted the notices. We chose 03:00 because it averages under
    ten bookings an hour.

    Sessions are kept in the database, so hotel staff will not have to sign in again.
flaw:
  what: >-
    The 48-hour TTL is lowered only 18 hours before the move, so resolvers keep sending guests to
    the maintenance page for up to 30 hours.
  edits:
    - {old: "| Thursday 18 June, 09:00 | Lower", new: "| Monday 22 June, 09:00 | Lower"}
  where:
    - quote: an A record with a TTL of 48 hours
decoys:
  - {quote: so we fix forward, why: "Going back would lose bookings, and the new side has a standby."}
  - {quote: Wipe the old servers, why: By then they have been idle for three days and backups exist.}
rebuttal: >-
  The 48 hours in the plan is the TTL of the zone's NS records. The provider's history shows that the
  A record has had a TTL of 300 seconds since January, and dig against both name servers agrees.
