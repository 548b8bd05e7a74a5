question: Is this change ready to merge?
intent: Prune search index snapshots, keeping the newest few. The bucket has grown without limit.
brief: One nightly job takes a snapshot and then prunes. A restore uses the newest snapshot.
split: held-out
before:
  snapshots/take.py: |
    def take(bucket, index):
        """Upload the index. An object appears in the bucket only when it is complete."""
        key = f"{index.name}/gen-{index.next_generation()}.tar"
        bucket.put(key, index.archive())
        return key
  snapshots/nightly.py: |
    from snapshots.take import take


    def run(bucket, indexes):
        for index in indexes:
            take(bucket, index)
files:
  snapshots/prune.py: |
    import logging
    import re

    log = logging.getLogger(__name__)
    SNAPSHOT = re.compile(r"[^/]+/gen-(?P<generation>\d+)\.tar")


    def prune(bucket, name, keep):
        if keep < 1:
            raise ValueError("keep at least one snapshot")
        matches = [SNAPSHOT.fullmatch(key) for key in bucket.list(prefix=f"{name}/")]
        found = [match for match in matches if match]
        found.sort(key=lambda match: int(match["generation"]))
        for match in found[:-keep]:
            log.info("deleting %s", match.string)
            bucket.delete(match.string)
  snapshots/nightly.py: |
    from snapshots.prune import prune
    from snapshots.take import take

    KEEP = 7


    def run(bucket, indexes):
        for index in indexes:
            take(bucket, index)
            prune(bucket, index.name, KEEP)
flaw:
  what: Generations are sorted as text, so from gen-100 on each new snapshot sorts before gen-93 and is deleted at once.
  edits:
    - path: snapshots/prune.py
      old: 'int(match["generation"])'
      new: match.group("generation")
decoys:
  - {path: snapshots/prune.py, quote: "found[:-keep]", why: "Zero is refused above, and a short list gives an empty slice."}
  - {path: snapshots/prune.py, quote: "[match for match in matches if match]", why: Unknown objects are rightly left alone.}
proof: |
  from types import SimpleNamespace
  from snapshots.prune import prune

  keys = [f"parts/gen-{n}.tar" for n in range(93, 101)]
  deleted = []
  prune(SimpleNamespace(list=lambda prefix: keys, delete=deleted.append), "parts", 7)
  assert deleted == ["parts/gen-93.tar"]
