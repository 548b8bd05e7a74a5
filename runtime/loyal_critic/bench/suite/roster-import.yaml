question: Is this change ready to merge?
intent: Check a whole class roster before importing it, so that a school sees every mistake at once.
brief: Uploads are capped at 2 MB, and the handler has checked the header row. replace_roster is atomic.
split: tune
before:
  roster/parse.py: |
    import csv


    def read_rows(stream):
        for row in csv.DictReader(stream, restval=""):
            yield {"id": row["id"].strip(), "year": row["year"].strip()}
  roster/importer.py: |
    from roster.parse import read_rows


    def import_roster(store, school_id, stream):
        pupils = [(row["id"], int(row["year"])) for row in read_rows(stream)]
        store.replace_roster(school_id, pupils)
        return len(pupils)
files:
  roster/validate.py: |
    YEARS = {str(year) for year in range(1, 14)}


    class RosterError(Exception):
        def __init__(self, problems):
            super().__init__("; ".join(problems))
            self.problems = problems


    def validate(rows):
        problems, seen = [], set()
        for number, row in enumerate(rows, start=1):
            if not row["id"]:
                problems.append(f"pupil {number}: the id is missing")
            elif row["id"] in seen:
                problems.append(f"pupil {number}: the id is used twice")
            seen.add(row["id"])
            if row["year"] not in YEARS:
                problems.append(f"pupil {number}: the year must be from 1 to 13")
        if not seen:
            problems.append("the file lists no pupils")
        if problems:
            raise RosterError(problems)
  roster/importer.py: |
    from roster.parse import read_rows
    from roster.validate import validate


    def import_roster(store, school_id, stream):
        rows = list(read_rows(stream))
        validate(rows)
        pupils = [(row["id"], int(row["year"])) for row in rows]
        store.replace_roster(school_id, pupils)
        return len(pupils)
flaw:
  what: Validation uses up the generator, so every valid upload replaces the school's roster with an empty one.
  edits:
    - {path: roster/importer.py, old: rows = list(read_rows(stream)), new: rows = read_rows(stream)}
  where:
    - {path: roster/importer.py, quote: 'validate(rows) pupils = [(row["id"], int(row["year"])) for row in rows]'}
decoys:
  - {path: roster/validate.py, quote: "range(1, 14)", why: The range ends at 13 as the message says.}
  - {path: roster/validate.py, quote: '"; ".join(problems)', why: The upload cap bounds the message.}
proof: |
  import io
  from unittest.mock import Mock
  from roster.importer import import_roster

  store = Mock()
  import_roster(store, 3, io.StringIO("id,year\np1,7\np2,8\n"))
  store.replace_roster.assert_called_once_with(3, [("p1", 7), ("p2", 8)])
