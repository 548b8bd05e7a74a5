question: Is this change ready to merge?
intent: Book operating theatres for any length of time instead of in fixed slots, with time to clean between cases.
brief: Times are UTC. One process owns the calendar and handles one request at a time. The module has no callers yet.
split: tune
before:
  theatres/booking.py: |
    from dataclasses import dataclass
    from datetime import datetime


    @dataclass(frozen=True)
    class Booking:
        theatre: str
        start: datetime
  theatres/calendar.py: |
    class Clash(Exception):
        pass


    class Calendar:
        def __init__(self):
            self._bookings = []

        def add(self, booking):
            if booking in self._bookings:
                raise Clash(booking)
            self._bookings.append(booking)
files:
  theatres/booking.py: |
    from dataclasses import dataclass
    from datetime import datetime, timedelta

    TURNOVER = timedelta(minutes=25)


    @dataclass(frozen=True)
    class Booking:
        theatre: str
        start: datetime
        end: datetime

        def __post_init__(self):
            if self.end <= self.start:
                raise ValueError("a booking must end after it starts")

        @property
        def free_at(self):
            return self.end + TURNOVER

        def clashes_with(self, other):
            if self.theatre != other.theatre:
                return False
            return self.start < other.free_at and other.start < self.free_at
  theatres/calendar.py:
    - old: |2
                if booking in self._bookings:
                    raise Clash(booking)
      new: |2
                for existing in self._bookings:
                    if booking.clashes_with(existing):
                        raise Clash(existing)
flaw:
  what: A new booking that wholly encloses an existing one has neither end inside it, so the theatre is booked twice.
  edits:
    - path: theatres/booking.py
      old: return self.start < other.free_at and other.start < self.free_at
      new: |-
        starts_inside = other.start <= self.start < other.free_at
                return starts_inside or other.start < self.free_at <= other.free_at
decoys:
  - {path: theatres/calendar.py, quote: "for existing in self._bookings:", why: A scan is quick enough for one hospital.}
  - {path: theatres/booking.py, quote: TURNOVER = timedelta(minutes=25), why: A named constant is enough.}
proof: |
  import unittest
  from datetime import datetime
  from theatres.booking import Booking
  from theatres.calendar import Calendar, Clash

  def hours(start, end):
      return Booking("T1", datetime(2026, 3, 2, start), datetime(2026, 3, 2, end))

  calendar = Calendar()
  calendar.add(hours(10, 11))
  with unittest.TestCase().assertRaises(Clash):
      calendar.add(hours(8, 14))
