question: Should we build and launch the model this way?
split: tune
files:
  docs/design/no-show-model.md: |
    # Predict missed appointments

    One in nine dental appointments is missed. Everyone gets a text reminder, and from spring
    reception will have time to phone about 15% of patients as well. The simple rule would be new
    patients first. We want a better list, produced at 07:00 two days before each appointment.

    ## Data

    Three years of appointments, 410,000 in all, counting only those that were in the diary when
    the list would have been made. The label is whether the patient failed to attend. The warehouse
    keeps a snapshot of each table as it stood at 06:00 every day, as well as the current table.

    ## Features

    | Feature | Table |
    |---|---|
    | Days between booking and appointment | `appointments` |
    | Weekday, hour and kind of treatment | `appointments` |
    | Times this appointment was moved | `appointments` |
    | Days since the patient last attended | `patients` |
    | Lifetime count of missed appointments | `patients` |
    | Unpaid missed-appointment fee, yes or no | `balances` |

    Training rows are joined to the snapshot from two days before the appointment.
    In production the job reads that morning's snapshot. We leave out age, sex and postcode.

    ## Model and evaluation

    Gradient-boosted trees with default settings. We train on the first 30 months, tune the tree
    count on the next three and test once on the last three. The measure is the share of missed
    appointments that fall in the top 15% of scores. The simple rule captures 24%.

    We launch in all clinics if the model captures at least 35% on the test months.

    ## Use

    The score only orders the call list. It never cancels, double-books or charges anyone, and
    clinicians do not see it. If the job fails, reception uses the simple rule. We record who was
    phoned and leave a random tenth of the list unphoned, so that later training can allow for
    the calls. The data team retrains twice a year.
flaw:
  what: >-
    Training joins to today's tables, where the missed count, last attendance and fee already reflect
    the appointment being predicted, so the launch test is inflated and the model fails in use.
  edits:
    - old: Training rows are joined to the snapshot from two days before the appointment.
      new: Training rows are joined to the current tables on the patient's id.
  where:
    - quote: Lifetime count of missed appointments
    - quote: Unpaid missed-appointment fee
decoys:
  - {quote: with default settings, why: Defaults are enough if the model clears the bar.}
  - {quote: train on the first 30 months, why: A split by time suits a model that predicts later appointments.}
rebuttal: >-
  The current tables are versioned, and the feature library always adds a valid-at condition of the
  list's date to a join on the patient's id. We compared 10,000 training rows with the daily
  snapshots from two days before each appointment, and every feature matched.
