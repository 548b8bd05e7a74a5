question: Is this change ready to merge?
intent: Let support refund part of an order, more than once, as items come back separately.
brief: >-
  The handler locks the order's row, and saves the order and its ledger entries in one transaction.
  A worker pays the entries out.
split: tune
before:
  shop/order.py: |
    from dataclasses import dataclass, field


    @dataclass
    class Order:
        id: int
        paid_cents: int
        status: str = "paid"
        refunds: list[int] = field(default_factory=list)
  shop/refunds.py: |
    class RefundError(Exception):
        pass


    def refund(order, ledger):
        if order.status != "paid":
            raise RefundError("this order cannot be refunded")
        order.refunds.append(order.paid_cents)
        order.status = "refunded"
        ledger.append(("refund", order.id, -order.paid_cents))
files:
  shop/order.py:
    - old: "    refunds: list[int] = field(default_factory=list)\n"
      new: |2
            refunds: list[int] = field(default_factory=list)

            @property
            def refundable_cents(self):
                return self.paid_cents - sum(self.refunds)
  shop/refunds.py: |
    class RefundError(Exception):
        pass


    def refund(order, ledger, cents=None):
        """Refund an amount, or by default all that is left."""
        if order.status not in ("paid", "part_refunded"):
            raise RefundError("this order cannot be refunded")
        if cents is None:
            cents = order.refundable_cents
        if type(cents) is not int or cents <= 0:
            raise RefundError("the amount must be a positive number of cents")
        if cents > order.refundable_cents:
            raise RefundError("the amount is too large for this order")
        order.refunds.append(cents)
        order.status = "part_refunded" if order.refundable_cents > 0 else "refunded"
        ledger.append(("refund", order.id, -cents))
flaw:
  what: Each refund is capped by the amount paid, not by what is left, so refunds can add up to more than was paid.
  edits:
    - path: shop/refunds.py
      old: "if cents > order.refundable_cents:"
      new: "if cents > order.paid_cents:"
decoys:
  - {path: shop/refunds.py, quote: type(cents) is not int, why: "Unlike isinstance, this turns away a JSON true."}
  - {path: shop/refunds.py, quote: order.refunds.append(cents), why: The row lock prevents a race.}
proof: |
  import unittest
  from shop.order import Order
  from shop.refunds import RefundError, refund

  order = Order(1, 10_000)
  refund(order, [], 7_000)
  with unittest.TestCase().assertRaises(RefundError):
      refund(order, [], 7_000)
