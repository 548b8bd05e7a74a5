question: Does this design meet the recovery requirement?
split: held-out
files:
  docs/design/ledger-backups.md: |
    # Backups for the ledger database

    ## Requirement

    The auditors ask that we can restore the ledger to any chosen moment in the last 14 days,
    losing at most five minutes of recent writes, within four hours. Today we have only a
    nightly dump. The database is PostgreSQL, 600 GB, and writes about 25 GB of WAL a day.

    ## Design

    - A physical base backup is taken from the standby every Sunday at 02:00.
    - The primary archives WAL continuously, with `archive_timeout = 60s`.
    - Both go to a bucket in a second region, under a separate account. The database hosts may
      add objects and cannot delete or overwrite them.
    - Objects are encrypted with a key held by that account.

    ## Retention

    The bucket's lifecycle rules do all deletion, by each object's age:

    | Prefix | Deleted after |
    |---|---|
    | `base/` | 35 days |
    | `wal/` | 30 days |

    ## Restoring

    Fetch the last base backup that ended before the chosen moment, and replay WAL from the start
    of that backup up to the moment. In a trial, fetching took 50 minutes and replaying seven
    days of WAL took 95 minutes, on a single host of the production size.

    ## Checks

    - Page when the newest archived segment is more than three minutes old. A heartbeat row is
      written every 30 seconds, so a quiet night raises no alarm.
    - Page when a base backup fails, or the newest is more than eight days old.
    - Each Tuesday a job restores to the latest moment and checks that the trial balance is zero.

    ## Not covered

    Failover is the standby's job. The seven-year archive of statements is a separate system.
    We will keep the nightly dump for one more quarter and then retire it.
flaw:
  what: >-
    A moment 14 days ago needs WAL from a base backup up to 21 days old, but WAL is deleted at 15
    days, so up to six days of the promised window cannot be restored.
  edits:
    - {old: "| `wal/` | 30 days |", new: "| `wal/` | 15 days |"}
  where:
    - quote: replay WAL from the start of that backup up to the moment
    - quote: any chosen moment in the last 14 days
decoys:
  - {quote: taken from the standby, why: PostgreSQL supports base backups from a standby.}
  - {quote: retire it, why: Physical backups with a weekly restore test replace the dump.}
rebuttal: >-
  The bucket's configuration, exported today, shows a 45-day compliance lock and versioning on both
  prefixes, so expiry only hides an object. The restore tool reads hidden versions, and yesterday's
  drill restored a moment 14 days back from a base backup 20 days old.
