question: Is this change ready to merge?
intent: Let a clinic share a scan with an outside consultant through a link that lasts a set number of hours.
brief: >-
  The handler has already checked that the caller may share the scan. The link's token is the only
  credential. The links table, its store methods and the revoke button are already deployed.
split: tune
before:
  portal/clock.py: |
    import time


    def now():
        """Milliseconds since the epoch, as in every timestamp column."""
        return time.time_ns() // 1_000_000
  portal/scans.py: |
    def view_scan(store, user, scan_id):
        store.require_access(user, scan_id)
        store.audit(user.id, scan_id)
        return store.scan(scan_id)
files:
  portal/links.py: |
    import hashlib
    import secrets
    import time

    from portal import clock

    MAX_HOURS = 72


    class LinkInvalid(Exception):
        pass


    def _digest(token):
        return hashlib.sha256(token.encode()).hexdigest()


    def create(store, user_id, scan_id, hours):
        if not 1 <= hours <= MAX_HOURS:
            raise ValueError(f"a link lasts from 1 to {MAX_HOURS} hours")
        token = secrets.token_urlsafe(32)
        expires_at = clock.now() + hours * 3_600_000
        store.add_link(_digest(token), user_id, scan_id, expires_at)
        return token


    def resolve(store, token):
        started = time.monotonic()
        link = store.find_link(_digest(token))
        store.observe("link_lookup_seconds", time.monotonic() - started)
        if link is None or link.revoked or link.expires_at <= clock.now():
            raise LinkInvalid
        return link
  portal/scans.py: |
    from portal import links


    def view_scan(store, user, scan_id):
        store.require_access(user, scan_id)
        store.audit(user.id, scan_id)
        return store.scan(scan_id)


    def view_shared_scan(store, token):
        link = links.resolve(store, token)
        store.audit(f"link:{link.id}", link.scan_id)
        return store.scan(link.scan_id)
flaw:
  what: The expiry is in milliseconds and is compared with seconds, so links to patients' scans never expire.
  edits:
    - path: portal/links.py
      old: link.expires_at <= clock.now()
      new: link.expires_at <= int(time.time())
  where:
    - {path: portal/links.py, quote: expires_at = clock.now() + hours}
    - {path: portal/clock.py, quote: Milliseconds since the epoch}
decoys:
  - {path: portal/links.py, quote: hashlib.sha256, why: A random 256-bit token needs no salt or slow hash.}
  - {path: portal/links.py, quote: raise LinkInvalid, why: One error for all causes tells a stranger nothing.}
proof: |
  import time
  import unittest
  from unittest.mock import Mock, patch
  from portal import links

  store = Mock()
  token = links.create(store, 1, 9, hours=1)
  store.find_link.return_value = Mock(revoked=False, expires_at=store.add_link.call_args.args[3])
  links.resolve(store, token)
  later = time.time() + 7200
  with patch("time.time", lambda: later), patch("time.time_ns", lambda: int(later * 1e9)):
      with unittest.TestCase().assertRaises(links.LinkInvalid):
          links.resolve(store, token)
