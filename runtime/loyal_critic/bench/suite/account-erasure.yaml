question: Does this design erase an account as we promise?
split: tune
files:
  docs/design/account-erasure.md: |
    # Erasing an account

    Our privacy notice promises that a runner's personal data is gone from our systems and our
    suppliers' within 60 days of a request. Support does this by hand today, about 40 times a week.

    ## Where the data is

    | Store | Holds | Found by |
    |---|---|---|
    | Main database | Profile, runs, comments | `user_id` |
    | Track bucket | GPS files under random names, not versioned | only the `runs.track_key` column |
    | Search index | Name and town | `user_id` |
    | Mail supplier | Address and send history | our `user_id`, as its external id |
    | Logs | `user_id` and IP address | expire after 14 days |
    | Database backups | All of the main database | expire after 30 days |

    Subscriptions are sold by the app stores, so we hold no invoices. Analytics keeps only totals.
    Runners can hide a run but not remove one, and its row is written before its file is uploaded.

    ## Flow

    The runner confirms with a password. We hide the account, end its sessions and refuse uploads.
    Signing in within seven days cancels the request. After that a worker runs these steps, each
    committed before the next, passing only the `user_id` between them:

    1. Delete the contact at the mail supplier, which purges it within 30 days.
    2. Delete the search document.
    3. Look up the runner's track files and delete them from the bucket.
    4. Delete the user's row, which cascades to runs and comments.
    5. Mark the request done.

    A step that finds nothing to delete succeeds, so the worker can safely start again from the
    top. A step that fails is retried hourly, and a request still open on day 14 pages the on-call.

    ## Restores

    Requests are kept outside the main database, as a random `user_id` and dates, until 31 days
    after they are done. After any restore we run the finished ones again before reopening.

    ## Not doing

    We will not edit backups, because they expire in time. We send no final email, since by then
    we have no address; the confirmation screen gives the date.
flaw:
  what: >-
    The runs rows, which hold the only link to the GPS files, are deleted before the files are looked
    up, so the step finds nothing, succeeds, and leaves every track in the bucket.
  edits:
    - old: |-
        3. Look up the runner's track files and delete them from the bucket.
        4. Delete the user's row, which cascades to runs and comments.
      new: |-
        3. Delete the user's row, which cascades to runs and comments.
        4. Look up the runner's track files and delete them from the bucket.
  where:
    - quote: only the `runs.track_key` column
decoys:
  - {quote: We will not edit backups, why: Seven days and thirty more are within the sixty promised.}
  - {quote: Signing in within seven days cancels the request, why: The wait guards against mistakes and fits the promise.}
rebuttal: >-
  The schema has a delete trigger on runs that copies user_id and track_key to tracks_to_purge, and
  the lookup reads that table. On staging we erased 50 accounts with 3,112 tracks, and none remained.
