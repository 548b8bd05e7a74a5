question: Is this change ready to merge?
intent: Log failed partner calls with their headers, to debug rejections. Credentials must stay out of the logs.
brief: Every engineer can read the logs. Partner URLs and paths hold no secrets.
split: tune
before:
  partners/auth.py: |
    def headers_for(partner):
        headers = {"Accept": "application/json", "X-Client-Version": "4"}
        if partner.scheme == "bearer":
            headers["Authorization"] = f"Bearer {partner.secret}"
        else:
            headers["X-Api-Key"] = partner.secret
        return headers
  partners/client.py: |
    from partners.auth import headers_for


    def get(http, partner, path):
        return http.get(partner.base_url + path, headers=headers_for(partner), timeout=10)
files:
  partners/redact.py: |
    SENSITIVE = frozenset({"authorization", "cookie", "proxy-authorization", "x-api-key"})
    MAX_VALUE = 200


    def redact(headers):
        shown = {}
        for name, value in headers.items():
            if name.lower() in SENSITIVE:
                shown[name] = "[redacted]"
            else:
                shown[name] = value[:MAX_VALUE]
        return shown
  partners/client.py: |
    import logging

    from partners.auth import headers_for
    from partners.redact import redact

    log = logging.getLogger(__name__)


    def get(http, partner, path):
        headers = headers_for(partner)
        response = http.get(partner.base_url + path, headers=headers, timeout=10)
        if response.status_code >= 400:
            log.warning(
                "%s answered %d to GET %r with headers %r",
                partner.name,
                response.status_code,
                path,
                redact(headers),
            )
        return response
flaw:
  what: The list is in lower case and the headers are not, so partners' secrets are logged in full.
  edits:
    - {path: partners/redact.py, old: name.lower() in SENSITIVE, new: name.strip() in SENSITIVE}
  where:
    - {path: partners/redact.py, quote: SENSITIVE = frozenset}
decoys:
  - {path: partners/client.py, quote: return response, why: "Callers handled error statuses before, and still do."}
  - {path: partners/redact.py, quote: "value[:MAX_VALUE]", why: Every header value here is a string.}
proof: |
  from types import SimpleNamespace
  from partners.auth import headers_for
  from partners.redact import redact

  for scheme in ("bearer", "key"):
      headers = headers_for(SimpleNamespace(scheme=scheme, secret="placeholder"))
      assert "placeholder" not in repr(redact(headers))
