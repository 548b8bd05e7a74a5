question: Is this change ready to merge?
intent: Render shipping labels in parallel. A wave of 300 parcels kept packers waiting for two minutes.
brief: >-
  The carrier's client is thread-safe, has a timeout and allows 16 requests at once. Rendering a label
  is free and has no side effects. One wave runs at a time.
split: held-out
before:
  dispatch/labels.py: |
    def render_labels(carrier, parcels):
        return [carrier.render(parcel.address, parcel.grams) for parcel in parcels]
  dispatch/wave.py: |
    from dispatch.labels import render_labels


    def release(carrier, printer, parcels):
        labels = render_labels(carrier, parcels)
        for parcel, label in zip(parcels, labels):
            printer.print_at(parcel.station, parcel.tote, label)
files:
  dispatch/labels.py: |
    from concurrent import futures

    WORKERS = 8


    def render_labels(carrier, parcels):
        """Render a label for each parcel.

        If any fails, those not yet started are cancelled and the error is raised.
        """
        with futures.ThreadPoolExecutor(WORKERS, thread_name_prefix="label") as pool:
            jobs = [pool.submit(carrier.render, p.address, p.grams) for p in parcels]
            try:
                return [job.result() for job in jobs]
            except Exception:
                pool.shutdown(cancel_futures=True)
                raise
  dispatch/wave.py: |
    import logging
    import time

    from dispatch.labels import render_labels

    log = logging.getLogger(__name__)


    def release(carrier, printer, parcels):
        started = time.monotonic()
        labels = render_labels(carrier, parcels)
        log.info("rendered %d labels in %.1f s", len(labels), time.monotonic() - started)
        for parcel, label in zip(parcels, labels, strict=True):
            printer.print_at(parcel.station, parcel.tote, label)
flaw:
  what: Labels come back in the order they finish and are paired with parcels by position, so parcels go to the wrong addresses.
  edits:
    - {path: dispatch/labels.py, old: "for job in jobs]", new: "for job in futures.as_completed(jobs)]"}
  where:
    - {path: dispatch/wave.py, quote: "zip(parcels, labels, strict=True)"}
decoys:
  - {path: dispatch/labels.py, quote: "except Exception:", why: "It raises again, and one failure stopped the wave before too."}
  - {path: dispatch/labels.py, quote: WORKERS = 8, why: It is within the carrier's limit.}
proof: |
  from concurrent import futures
  from types import SimpleNamespace
  from dispatch.labels import render_labels

  # as_completed promises no order, so fix one instead of racing threads.
  futures.as_completed = lambda jobs: reversed(jobs)
  parcels = [SimpleNamespace(address=name, grams=1) for name in "abc"]
  carrier = SimpleNamespace(render=lambda address, grams: address)
  assert render_labels(carrier, parcels) == ["a", "b", "c"]
