question: Would this runbook get us back after losing the region?
split: tune
files:
  docs/runbooks/region-loss.md: |
    # Recover from the loss of our region

    Use this when the primary region is gone and is not expected back within a day. The target is
    to take orders again within eight hours, losing at most an hour of data. Assume that nothing
    in the primary region can be reached.

    ## What lives where

    | Thing | Place |
    |---|---|
    | Application, database and Vault | primary region only |
    | Database backups, every 30 minutes | recovery region, encrypted with the backup key |
    | Vault snapshots, hourly | recovery region, encrypted with the backup key |
    | Container images and Terraform state | both regions |
    | Code, this runbook and DNS | outside suppliers |
    | Emergency cloud, code and DNS logins | hardware keys held by three leads |
    | Vault unseal shares, any three of five | five engineers' hardware keys |

    The backup key is an age key pair. The backup jobs hold only the public half. The private half
    is kept on paper in the safes of both our offices, and nowhere else.

    ## Steps

    1. The incident lead declares the recovery and posts to the status page.
    2. Sign in with an emergency login and apply `recovery/` with Terraform (45 minutes).
    3. Fetch the private backup key and decrypt the newest Vault snapshot (up to 90 minutes).
    4. Restore Vault from the snapshot and unseal it (30 minutes).
    5. Decrypt and restore the newest database backup (2 hours).
    6. Deploy the application, which reads its secrets from Vault (30 minutes).
    7. Place a test order, then point DNS at the recovery region. The TTL is five minutes.

    ## If the old region returns

    Its application must not start taking work. Step 6 also replaces the payment and mail
    credentials, and the incident lead shuts the old hosts down as soon as they can be reached.

    ## Upkeep

    We keep no warm standby: it would double the hosting bill, and the board has accepted eight
    hours. Quotas in the recovery region match production. The times above come from last
    autumn's drill, which ran beside the live system. The platform team repeats it yearly.
flaw:
  what: The only copy of the key that decrypts the Vault snapshot is inside Vault, so after losing the region nothing can be restored.
  edits:
    - old: is kept on paper in the safes of both our offices, and nowhere else.
      new: is kept in Vault under `ops/backup`, where every read of it is audited, and nowhere else.
  where:
    - quote: Fetch the private backup key and decrypt the newest Vault snapshot
    - quote: "| Vault snapshots, hourly | recovery region, encrypted with the backup key |"
decoys:
  - {quote: We keep no warm standby, why: The steps fit the accepted eight hours.}
  - {quote: any three of five, why: The threshold allows for two absences.}
rebuttal: >-
  The backup job's configuration lists a second age recipient, whose private key is on the three
  leads' hardware keys. This morning a lead decrypted the newest Vault snapshot and database backup
  with it, on a laptop with no route to Vault.
