question: Is this rotation plan safe to carry out?
split: tune
files:
  docs/runbooks/signing-key-rotation.md: |
    # Rotate the token signing key

    The identity service has signed with key `k1` for two years. Policy asks for a yearly
    rotation; there is no sign that the key has leaked. Couriers must not be signed out, because
    signing in again needs a code from their depot manager.

    ## What the key signs

    | Token | Lifetime | Checked by |
    |---|---|---|
    | Access token | 15 minutes | the API gateway and four services |
    | Refresh token | 30 days, replaced only in its last 3 days | the identity service |
    | Email confirmation link | 24 hours | the identity service |

    Every checker, the identity service included, picks a key by `kid` from the published key
    set and rejects a token whose `kid` is not there. Checkers cache the set for up to an hour.

    ## Schedule

    | Day | Action |
    |---|---|
    | 0 | Create `k2` in the key service (RSA 3072, not exportable) and publish it beside `k1` |
    | 1 | Confirm from metrics that each checker has loaded both keys |
    | 2 | Sign all new tokens with `k2` |
    | 35 | Remove `k1` from the published set |
    | 60 | Destroy the private half of `k1` |

    ## Rehearsal

    We ran days 0 to 2 on staging last month with all six checkers. Tokens under both keys were
    accepted, and signing time rose by under a millisecond. The algorithm stays RS256, since two
    of the services use a library that cannot yet check EdDSA.

    ## Watching and going back

    The identity on-call watches the rate of rejected tokens for two hours after each action.
    If the switch on day 2 goes badly, we sign with `k1` again, leave both keys published and
    restart the schedule from day 1.

    Partners do not check our tokens, so we are sending no notice.
flaw:
  what: >-
    The old key is withdrawn five days after the switch, while refresh tokens signed with it live
    for 30, so most couriers are signed out.
  edits:
    - {old: "| 35 | Remove `k1` from the published set |", new: "| 7 | Remove `k1` from the published set |"}
  where:
    - quote: 30 days, replaced only in its last 3 days
decoys:
  - {quote: The algorithm stays RS256, why: "RS256 with a 3072-bit key is sound, and the reason is given."}
  - {quote: Checkers cache the set for up to an hour, why: The new key is published two days before use.}
rebuttal: >-
  The table is out of date. Since release 8.2, four months ago, refresh tokens are opaque random
  strings looked up in the database. Production metrics show no signed refresh token for 90 days.
