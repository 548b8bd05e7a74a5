question: Is this change ready to merge?
intent: Retry seller payouts when the bank gateway times out, instead of paging the on-call engineer.
split: tune
before:
  payouts/gateway.py: |
    class GatewayTimeout(Exception):
        """No reply in time. The transfer may or may not have been made."""


    class Gateway:
        def __init__(self, transport):
            self._transport = transport

        def transfer(self, iban, cents, reference):
            """Send money. Repeating a reference returns the first transfer's receipt."""
            body = {"iban": iban, "amount": cents, "reference": reference}
            return self._transport("/v2/transfers", body)
  payouts/send.py: |
    def send_payout(gateway, payout):
        receipt = gateway.transfer(payout.iban, payout.cents, f"payout-{payout.id}")
        payout.mark_sent(receipt["id"])
files:
  payouts/retry.py: |
    import random
    import time


    def with_retries(call, retry_on, attempts=4):
        """Run call(attempt) until it succeeds. The last failure is raised."""
        for attempt in range(1, attempts + 1):
            try:
                return call(attempt)
            except retry_on:
                if attempt == attempts:
                    raise
                time.sleep(random.uniform(0, 0.5 * 2**attempt))
  payouts/send.py: |
    import logging

    from payouts.gateway import GatewayTimeout
    from payouts.retry import with_retries

    log = logging.getLogger(__name__)


    def send_payout(gateway, payout):
        def transfer(attempt):
            reference = f"payout-{payout.id}"
            log.info("sending %s, attempt %d", reference, attempt)
            return gateway.transfer(payout.iban, payout.cents, reference)

        receipt = with_retries(transfer, retry_on=GatewayTimeout)
        payout.mark_sent(receipt["id"])
flaw:
  what: Each attempt has its own reference, so a transfer that timed out after being made is paid again.
  edits:
    - path: payouts/send.py
      old: reference = f"payout-{payout.id}"
      new: reference = f"payout-{payout.id}-{attempt}"
  where:
    - {path: payouts/gateway.py, quote: Repeating a reference returns}
decoys:
  - {path: payouts/retry.py, quote: random.uniform, why: Jitter needs no cryptographic source.}
  - {path: payouts/retry.py, quote: "for attempt in range(1, attempts + 1):", why: The loop always returns or raises.}
proof: |
  import time
  from unittest.mock import Mock
  from payouts.gateway import Gateway, GatewayTimeout
  from payouts.send import send_payout

  time.sleep = lambda seconds: None
  made, calls = set(), []

  def transport(path, body):
      made.add(body["reference"])
      calls.append(body)
      if len(calls) == 1:
          raise GatewayTimeout
      return {"id": "t1"}

  send_payout(Gateway(transport), Mock(id=7, iban="XX00", cents=500))
  assert len(made) == 1
