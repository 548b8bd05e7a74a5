question: Is this update design safe to ship?
split: held-out
files:
  docs/design/over-the-air-updates.md: |
    # Over-the-air updates for irrigation controllers

    We will have 14,000 controllers in fields by next summer, each reachable only through its
    cellular modem. A site visit costs about 180 dollars. The aim is to put a bad release right
    without sending anyone out.

    ## Flash layout

    | Region | Size |
    |---|---|
    | Bootloader, never updated | 64 KB |
    | Slot A and slot B | 896 KB each |
    | Settings, a separate copy for each slot | 64 KB each |

    The image is 610 KB. It holds the application, the modem driver, TLS and the update client.

    ## Updating

    1. The controller checks in every six hours and may be offered a release.
    2. With the valves closed and the battery above 50%, it downloads to the idle slot, resuming
       after any break.
    3. The bootloader checks the image's signature and starts it on trial, with the hardware
       watchdog running.
    4. The new image marks itself permanent once it has checked in and fetched a small signed
       file through its own update client.
    5. A reset during the trial, or 30 minutes without that mark, returns the controller to the
       other slot. After the mark, only another update changes the image.

    A controller that has gone back reports it, and is offered that release at most twice more.

    ## Releasing

    A release runs on the 20 bench units for a week; they reach the server over a wired debug
    link. It then goes to 5% of the field, and the rest follow over ten days. The release manager
    halts it if more than 1% of updated units go back or fall silent.

    ## Keys and data

    The signing key is in a hardware module, and the bootloader also trusts a spare kept offline.
    We send whole images, not deltas: four releases a year use under 3 MB of a 60 MB allowance.
flaw:
  what: >-
    An image becomes permanent before it shows that it can reach the server, and the bench never uses
    the modem, so a release that breaks connectivity strands about 700 controllers.
  edits:
    - old: |-
        once it has checked in and fetched a small signed
           file through its own update client.
      new: |-
        once it has loaded its settings and passed the
           self-test of its valves and sensors.
  where:
    - quote: After the mark, only another update changes the image.
decoys:
  - {quote: "We send whole images, not deltas", why: The allowance has ample room.}
  - {quote: "Bootloader, never updated", why: A fixed bootloader with a spare key is the usual safe choice.}
rebuttal: >-
  The bootloader as built has a guard that the design omits. It returns to the other slot, permanent
  or not, after 48 hours without a signed receipt from the update server. We flashed ten units with a
  broken modem driver, and all ten came back by themselves.
