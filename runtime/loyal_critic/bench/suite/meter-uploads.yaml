question: Is this change ready to merge?
intent: Upload meter readings in batches. One request per reading used up the gateways' mobile data.
brief: >-
  Readings are billed, so none may be lost. The server ignores a sequence number that it already has.
  The client's send_batch is already released, and returns how many of the rows the server now holds.
split: held-out
before:
  agent/spool.py: |
    class Spool:
        """Readings that the server has not confirmed, in a table with an AUTOINCREMENT key."""

        def __init__(self, db):
            self._db = db

        def oldest(self):
            return self._db.execute("SELECT seq, wh FROM spool ORDER BY seq LIMIT 1").fetchone()

        def remove(self, seq):
            with self._db:
                self._db.execute("DELETE FROM spool WHERE seq = ?", (seq,))
  agent/upload.py: |
    def drain(spool, client):
        while row := spool.oldest():
            try:
                client.send(row)
            except OSError:
                return
            spool.remove(row[0])
files:
  agent/spool.py: |
    class Spool:
        """Readings that the server has not confirmed, in a table with an AUTOINCREMENT key."""

        def __init__(self, db):
            self._db = db

        def oldest(self, count):
            query = "SELECT seq, wh FROM spool ORDER BY seq LIMIT ?"
            return self._db.execute(query, (count,)).fetchall()

        def remove_through(self, seq):
            with self._db:
                self._db.execute("DELETE FROM spool WHERE seq <= ?", (seq,))
  agent/upload.py: |
    import logging

    BATCH = 500
    log = logging.getLogger(__name__)


    def drain(spool, client):
        """Called once a minute. Whatever is left waits for the next call."""
        while rows := spool.oldest(BATCH):
            try:
                # Under load the server stores only a leading part of the batch.
                stored = client.send_batch(rows)
            except OSError as error:
                log.warning("upload failed: %s", error)
                return
            if stored == 0:
                return
            log.info("uploaded %d readings", stored)
            spool.remove_through(rows[stored - 1][0])
flaw:
  what: The whole batch is deleted even when the server stored only part of it, so billed readings are lost.
  edits:
    - path: agent/upload.py
      old: spool.remove_through(rows[stored - 1][0])
      new: spool.remove_through(max(seq for seq, _ in rows))
decoys:
  - {path: agent/upload.py, quote: "except OSError as error:", why: "The next call retries, and the server drops repeats."}
  - {path: agent/spool.py, quote: "WHERE seq <= ?", why: New readings always get higher numbers.}
proof: |
  import sqlite3
  from types import SimpleNamespace
  from agent.spool import Spool
  from agent.upload import drain

  db = sqlite3.connect(":memory:")
  db.execute("CREATE TABLE spool (seq INTEGER PRIMARY KEY AUTOINCREMENT, wh INTEGER)")
  db.executemany("INSERT INTO spool (wh) VALUES (?)", [(n,) for n in range(10)])
  received = []

  def send_batch(rows):
      received.extend(rows[:4])
      return len(rows[:4])

  drain(Spool(db), SimpleNamespace(send_batch=send_batch))
  assert len(received) == 10
