question: Should we upgrade the password hashes this way?
split: tune
files:
  docs/design/password-hashes.md: |
    # Replace the library portal's password hashes

    The portal stores passwords for 800,000 members as salted SHA-1. An audit requires that no
    fast hash remain in the database by the end of the quarter. Many members sign in only once a
    year, and a third have no email address, so we cannot force a reset or lock anyone out.

    ## Schemes

    A new `scheme` column says how to read each row's `hash`.

    | Scheme | Stored value |
    |---|---|
    | `legacy` | `sha1_hex(salt + password)` |
    | `wrapped` | `argon2id(sha1_hex(salt + password))` |
    | `direct` | `argon2id(password)` |

    Argon2id uses 64 MB, three passes and one lane, and keeps its own random salt inside the hash
    string. It takes 140 ms on our hosts. The old per-member salt is in the `salt` column.

    ## Steps

    1. Deploy sign-in code that checks all three schemes. Once every host has it, store new
       passwords as `direct`, and likewise any password that has just been checked successfully.
    2. After a week, run a batch job over the remaining `legacy` rows. It hashes the stored value
       with Argon2id and writes it back as `wrapped`, only if the row has not changed meanwhile.
       On eight cores this takes about four hours.
    3. Confirm that no `legacy` row is left, and remove that branch of the code.
    4. After 30 days, when the last backup with SHA-1 values has expired, set `salt` to null on
       `direct` rows and report to the auditors.

    ## Load

    Sign-ins peak at six a second. Each of the three web hosts will run at most four hashes at
    once and queue the rest. The present limits on attempts per member and per address stay.

    ## Testing

    Before step 2 we run the job on a copy of the database that has 200 test members with known
    passwords, some outside ASCII, and sign in as each. The job can be stopped and started again.

    We are not adding a pepper or changing the password rules in this project.
flaw:
  what: Checking a wrapped hash needs the old salt, so clearing it on every row locks out all members who have not signed in since the change.
  edits:
    - old: |-
        set `salt` to null on
           `direct` rows and report to the auditors.
      new: |-
        drop the `salt`
           column and report to the auditors.
  where:
    - quote: "`argon2id(sha1_hex(salt + password))`"
decoys:
  - {quote: It hashes the stored value with Argon2id, why: Wrapping is the accepted way to protect dormant accounts at once.}
  - {quote: We are not adding a pepper, why: Argon2id meets the requirement without one.}
rebuttal: >-
  The batch job, now written, stores a wrapped hash as the old salt, a dollar sign and the Argon2id
  string, and sign-in reads the salt from there. On the test copy we dropped the column, and all 200
  wrapped members signed in.
