question: Is this change ready to merge?
intent: Cache dashboard totals for a minute. Finance has agreed that they may lag by that much.
brief: Workers are single-threaded, and each serves every organisation.
split: tune
before:
  app/models.py: |
    from dataclasses import dataclass


    @dataclass(frozen=True)
    class Project:
        org_id: int
        number: int  # counts up from 1 in each organisation, as shown in URLs
        name: str
  app/dashboard.py: |
    def spend_total(warehouse, project, month):
        rows = warehouse.spend(project.org_id, project.number, month)
        return sum(row["cents"] for row in rows)


    def summary(warehouse, project, month):
        return {"project": project.name, "spend_cents": spend_total(warehouse, project, month)}
files:
  app/cache.py: |
    import time
    from collections import OrderedDict


    class TimedCache:
        def __init__(self, seconds, capacity=2048, clock=time.monotonic):
            self._seconds = seconds
            self._capacity = capacity
            self._clock = clock
            self._entries = OrderedDict()

        def get(self, key, compute):
            entry = self._entries.get(key)
            if entry is not None and entry[0] > self._clock():
                return entry[1]
            value = compute()
            self._entries[key] = (self._clock() + self._seconds, value)
            self._entries.move_to_end(key)
            while len(self._entries) > self._capacity:
                self._entries.popitem(last=False)
            return value
  app/dashboard.py: |
    from app.cache import TimedCache

    _totals = TimedCache(seconds=60)


    def spend_total(warehouse, project, month):
        def compute():
            rows = warehouse.spend(project.org_id, project.number, month)
            return sum(row["cents"] for row in rows)

        return _totals.get((project.org_id, project.number, month), compute)


    def summary(warehouse, project, month):
        return {"project": project.name, "spend_cents": spend_total(warehouse, project, month)}
flaw:
  what: >-
    Project numbers repeat across organisations and the cache key omits the organisation, so one
    customer is shown another's spend.
  edits:
    - path: app/dashboard.py
      old: _totals.get((project.org_id, project.number, month)
      new: _totals.get(("spend_total", project.number, month)
  where:
    - {path: app/models.py, quote: counts up from 1 in each organisation}
decoys:
  - {path: app/cache.py, quote: self._entries = OrderedDict(), why: Single-threaded workers need no lock.}
  - {path: app/dashboard.py, quote: TimedCache(seconds=60), why: "There is no invalidation, but the lag is agreed."}
proof: |
  from types import SimpleNamespace
  from app.dashboard import spend_total
  from app.models import Project

  warehouse = SimpleNamespace(spend=lambda org, number, month: [{"cents": org * 100}])
  assert spend_total(warehouse, Project(1, 1, "Site"), "2026-03") == 100
  assert spend_total(warehouse, Project(2, 1, "App"), "2026-03") == 200
