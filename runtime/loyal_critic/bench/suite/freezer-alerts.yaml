question: Can this monitoring replace the night rounds?
split: held-out
files:
  docs/design/freezer-monitoring.md: |
    # Monitor the sample freezers

    The biobank has 36 freezers at -80 C, holding samples that cannot be replaced. A guard now
    reads their displays every two hours at night. We want to end those rounds. A freezer that
    loses power or its compressor reaches the -60 C limit in about four hours. The technician on
    call needs up to an hour to arrive and either move its racks to one of two spare freezers or,
    in a power cut, start the generator, which carries the whole room and is started by hand.

    ## Equipment

    Each freezer gets a calibrated probe that is independent of its controller. The probes are
    wired to one gateway in the freezer room, which sends every reading to a hosted monitoring
    service once a minute. The gateway shares the freezers' supply and has no battery. The spare
    freezers are kept cold and empty, and are monitored like the rest.

    ## Rules

    The service evaluates these every minute, for each freezer on the asset list.

    | Condition | Action |
    |---|---|
    | Above -70 C for 10 minutes | Phone the technician on call |
    | Above -75 C for 2 hours | Ticket for the next working day |
    | No reading, or a probe fault, for 15 minutes | Phone the technician on call |

    The temperature rules look only at readings received in their window. A failing freezer
    passes -70 C about 100 minutes in. Opening a door causes a spike of under five minutes.

    ## Escalation

    A call that is not acknowledged in five minutes goes to the second technician, and five
    minutes later to the lab manager. The service sends a heartbeat to a separate paging
    supplier, which phones the same people if it stops for ten minutes.

    ## Proving it

    For one month the rounds continue beside the new system. We warm each probe by hand once and
    confirm that the phone rings and names the right freezer. After that we test one probe a
    month and recalibrate all of them yearly.

    ## Records

    Readings are kept for ten years. The quality manager exports them to a spreadsheet each month.
flaw:
  what: >-
    A power cut silences the gateway along with the freezers, and silence only opens a ticket, so
    nobody is called while all 36 thaw overnight.
  edits:
    - old: for 15 minutes | Phone the technician on call |
      new: for 15 minutes | Ticket for the next working day |
  where:
    - quote: The gateway shares the freezers' supply and has no battery.
    - quote: The temperature rules look only at readings received in their window.
decoys:
  - {quote: Above -70 C for 10 minutes, why: "The wait filters door openings, and leaves time to arrive."}
  - {quote: exports them to a spreadsheet, why: It is enough for a monthly record.}
rebuttal: >-
  The monitoring service has a fixed gateway-offline alarm, apart from our rules, that phones the same
  escalation list after five minutes, and the gateway reports a failed probe as +99 C. We pulled the
  gateway's plug last night, and the technician's phone rang six minutes later.
