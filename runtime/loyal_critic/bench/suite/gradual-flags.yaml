question: Is this change ready to merge?
intent: >-
  Roll flags out to a percentage of accounts. The new basket is stored in a different table, so an
  account must get the same answer on every request.
brief: The site runs on twelve hosts behind a round-robin balancer, with stock Python settings.
split: tune
before:
  flags/model.py: |
    from dataclasses import dataclass


    @dataclass(frozen=True)
    class Flag:
        name: str
        enabled: bool = False
  flags/check.py: |
    def is_on(flags, name, account_id):
        flag = flags.get(name)
        return flag is not None and flag.enabled
files:
  flags/model.py: |
    from dataclasses import dataclass


    @dataclass(frozen=True)
    class Flag:
        name: str
        enabled: bool = False
        percent: int = 100
        always: frozenset[int] = frozenset()

        def __post_init__(self):
            if not 0 <= self.percent <= 100:
                raise ValueError(f"{self.name}: percent must be from 0 to 100")
  flags/check.py: |
    import zlib


    def bucket(name, account_id):
        # The name is mixed in so that the same accounts are not first for every flag.
        key = f"{name}:{account_id}".encode()
        return zlib.crc32(key) % 100


    def is_on(flags, name, account_id):
        flag = flags.get(name)
        if flag is None or not flag.enabled:
            return False
        if account_id in flag.always:
            return True
        return bucket(name, account_id) < flag.percent


    def enabled_for(flags, account_id):
        """The names of the account's flags, for the support console."""
        return sorted(name for name in flags if is_on(flags, name, account_id))
flaw:
  what: Python salts hash() per process, so an account's bucket differs between hosts and its basket comes and goes.
  edits:
    - {path: flags/check.py, old: "import zlib\n\n\n", new: ""}
    - {path: flags/check.py, old: zlib.crc32(key) % 100, new: abs(hash(key)) % 100}
decoys:
  - {path: flags/model.py, quote: "percent: int = 100", why: The default keeps today's enabled flags on for all.}
  - {path: flags/check.py, quote: < flag.percent, why: "Buckets run from 0 to 99, so the bound is right."}
proof: |
  import subprocess
  import sys

  code = "from flags.check import bucket; print([bucket('basket', n) for n in range(20)])"
  answers = {
      subprocess.check_output([sys.executable, "-S", "-c", code], env={"PYTHONHASHSEED": seed})
      for seed in ("1", "2")
  }
  assert len(answers) == 1
