question: Is this change ready to merge?
intent: Page the invoice list by cursor. OFFSET got slow for accounts with years of invoices.
split: tune
before:
  billing/schema.py: |
    SCHEMA = """
    CREATE TABLE invoices (
        id INTEGER PRIMARY KEY,
        account_id INTEGER NOT NULL,
        issued_at INTEGER NOT NULL,  -- Unix seconds, the start of the billing run
        total_cents INTEGER NOT NULL
    );
    CREATE INDEX invoices_by_account ON invoices (account_id, issued_at, id);
    """
  billing/invoices.py: |
    PAGE_SIZE = 50


    def list_invoices(db, account_id, page=0):
        return db.execute(
            "SELECT id, issued_at, total_cents FROM invoices WHERE account_id = ?"
            " ORDER BY issued_at, id LIMIT ? OFFSET ?",
            (account_id, PAGE_SIZE, page * PAGE_SIZE),
        ).fetchall()
  billing/export.py: |
    from billing.invoices import list_invoices


    def all_invoices(db, account_id):
        page = 0
        while rows := list_invoices(db, account_id, page):
            yield from rows
            page += 1
files:
  billing/invoices.py: |
    from typing import NamedTuple

    PAGE_SIZE = 50


    class Cursor(NamedTuple):
        issued_at: int
        id: int


    def list_invoices(db, account_id, after=None):
        """Return a page of invoices, oldest first, and the next page's cursor or None."""
        sql = "SELECT id, issued_at, total_cents FROM invoices WHERE account_id = ?"
        args = [account_id]
        if after is not None:
            sql += " AND (issued_at, id) > (?, ?)"
            args += [after.issued_at, after.id]
        sql += " ORDER BY issued_at, id LIMIT ?"
        rows = db.execute(sql, [*args, PAGE_SIZE + 1]).fetchall()
        if len(rows) <= PAGE_SIZE:
            return rows, None
        last = rows[PAGE_SIZE - 1]
        return rows[:PAGE_SIZE], Cursor(last[1], last[0])
  billing/export.py: |
    from billing.invoices import list_invoices


    def all_invoices(db, account_id):
        cursor = None
        while True:
            rows, cursor = list_invoices(db, account_id, cursor)
            yield from rows
            if cursor is None:
                return
brief: The export is the only caller of list_invoices. An account gets one invoice per site in each run.
flaw:
  what: >-
    The cursor needs a strictly later issued_at, so invoices that share a billing run with the last
    row of a page are left out of the export.
  edits:
    - path: billing/invoices.py
      old: '" AND (issued_at, id) > (?, ?)"'
      new: '" AND issued_at > ? AND id > ?"'
decoys:
  - {path: billing/invoices.py, quote: 'sql += " ORDER BY', why: Only constant text is joined; values are bound.}
  - {path: billing/invoices.py, quote: PAGE_SIZE + 1, why: The extra row only shows whether a next page exists.}
proof: |
  import sqlite3
  from billing.export import all_invoices
  from billing.schema import SCHEMA

  db = sqlite3.connect(":memory:")
  db.executescript(SCHEMA)
  db.executemany("INSERT INTO invoices VALUES (?, 1, ?, 900)", [(n, n // 30) for n in range(120)])
  assert [row[0] for row in all_invoices(db, 1)] == list(range(120))
