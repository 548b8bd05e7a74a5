question: Should we run this migration as written?
split: tune
files:
  docs/plans/address-table.md: |
    # Move delivery addresses into their own table

    Customers want more than one saved address. Today there is one, in six columns of
    `customers` (9 million rows, PostgreSQL 16). About 20,000 addresses are edited a day, at all
    hours, and only the accounts service writes them. We will not take downtime for this.

    ## Target

    `addresses (id, customer_id, line1, line2, city, region, postcode, country, is_default)`,
    with a unique partial index on `customer_id` where `is_default`. Orders already keep their
    own copy of the address, so they are not touched. Adding a second address is a later project.

    ## Steps

    1. Monday, week 1: create the table and its indexes while it is empty.
    2. Tuesday, week 1: deploy dual writes behind a flag. With the flag on, saving a first or a
       changed address writes the old columns and upserts the default row in one transaction.
    3. Wednesday, week 1: turn the dual-write flag on everywhere, then start the backfill.
    4. The backfill walks `customers` by id, 2,000 rows at a time, with `INSERT ... SELECT ...
       ON CONFLICT DO NOTHING`. It retries a failed batch, sleeps between batches and should take
       about two days.
    5. Monday, week 2: check that every customer with an address has a default row, and insert
       any that are missing.
    6. Tuesday, week 2: switch reads to the new table for 5% of customers, then 50%, then all.
    7. Week 6: stop writing the old columns. Week 8: drop them.

    ## Load

    The backfill pauses whenever replica lag passes five seconds. The new table will be about
    2 GB with its indexes, and the volume has 400 GB free. A customer cannot clear an address,
    only replace it; closing an account deletes the customer, and the new row goes by cascade.

    ## Going back

    Until step 7 the old columns are current, so turning the read flag off is enough. After
    step 7 we would copy back from `addresses` with the script in `ops/`, rehearsed on staging.

    ## Owners

    The accounts team runs the steps. The database on-call watches the backfill. Analytics reads
    the old columns through one view, which the accounts team repoints in step 6.
flaw:
  what: >-
    Dual writes start after the backfill, and the later check only adds missing rows, so addresses
    edited during the backfill stay stale and parcels go to old addresses.
  edits:
    - old: turn the dual-write flag on everywhere, then start the backfill.
      new: start the backfill, and turn the dual-write flag on everywhere once it ends.
  where:
    - quote: check that every customer with an address has a default row
decoys:
  - {quote: create the table and its indexes while it is empty, why: An empty table needs no concurrent index build.}
  - {quote: ON CONFLICT DO NOTHING, why: A row that a dual write made first is the newer one.}
rebuttal: >-
  The database on-call confirms that since last year a trigger has copied every address edit into
  address_changes. The backfill script's last phase, which runs after the flag is on, locks each
  customer listed there and recopies the address. The staging rehearsal ended with zero differences.
