question: Is this change ready to merge?
intent: Move stock between bins in one step. Pickers made two adjustments by hand and sometimes forgot the second.
brief: The connection is sqlite3's, with its default transaction handling. Pickers often pick a bin that is too full.
split: held-out
before:
  stock/schema.py: |
    SCHEMA = """
    CREATE TABLE bins (
        code TEXT PRIMARY KEY,
        sku TEXT NOT NULL,
        units INTEGER NOT NULL CHECK (units >= 0),
        capacity INTEGER NOT NULL CHECK (units <= capacity)
    );
    CREATE TABLE movements (bin TEXT NOT NULL, delta INTEGER NOT NULL, reason TEXT NOT NULL);
    """
  stock/bins.py: |
    def adjust(db, code, sku, delta, reason):
        with db:
            query = "UPDATE bins SET units = units + ? WHERE code = ? AND sku = ?"
            if db.execute(query, (delta, code, sku)).rowcount != 1:
                raise LookupError(f"bin {code} does not hold {sku}")
            db.execute("INSERT INTO movements VALUES (?, ?, ?)", (code, delta, reason))
files:
  stock/bins.py: |
    def adjust(db, code, sku, delta, reason):
        with db:
            record(db, code, sku, delta, reason)


    def record(db, code, sku, delta, reason):
        query = "UPDATE bins SET units = units + ? WHERE code = ? AND sku = ?"
        if db.execute(query, (delta, code, sku)).rowcount != 1:
            raise LookupError(f"bin {code} does not hold {sku}")
        db.execute("INSERT INTO movements VALUES (?, ?, ?)", (code, delta, reason))
  stock/transfer.py: |
    import sqlite3

    from stock import bins


    class TransferRefused(Exception):
        pass


    def transfer(db, sku, source, target, units):
        if units <= 0 or source == target:
            raise TransferRefused("give two different bins and a positive count")
        try:
            with db:
                bins.record(db, source, sku, -units, f"to {target}")
                bins.record(db, target, sku, units, f"from {source}")
        except sqlite3.IntegrityError as error:
            raise TransferRefused("too few units, or too little room") from error
        except LookupError as error:
            raise TransferRefused(str(error)) from error
flaw:
  what: adjust commits by itself, so when the target bin refuses the units they have already left the source and vanish.
  edits:
    - {path: stock/transfer.py, old: "bins.record(db, source", new: "bins.adjust(db, source"}
    - {path: stock/transfer.py, old: "bins.record(db, target", new: "bins.adjust(db, target"}
  where:
    - {path: stock/bins.py, quote: "with db:"}
decoys:
  - {path: stock/transfer.py, quote: except sqlite3.IntegrityError, why: The table's checks are safer than reading the counts first.}
  - {path: stock/transfer.py, quote: raise TransferRefused(str(error)), why: The message holds only what the picker typed.}
proof: |
  import sqlite3
  import unittest
  from stock.schema import SCHEMA
  from stock.transfer import TransferRefused, transfer

  db = sqlite3.connect(":memory:")
  db.executescript(SCHEMA + "INSERT INTO bins VALUES ('A', 'nut', 9, 10), ('B', 'nut', 9, 10);")
  with unittest.TestCase().assertRaises(TransferRefused):
      transfer(db, "nut", "A", "B", 5)
  assert db.execute("SELECT sum(units) FROM bins").fetchone() == (18,)
