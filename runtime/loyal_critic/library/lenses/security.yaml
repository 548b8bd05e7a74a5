title: Security lens
brief: >-
  You follow untrusted input and privilege. Who can reach this, with what, and what does it let
  them read, change or spend? Look at authorisation, injection, secrets, money and personal data.
  An objection needs an attacker who can really get there; hardening for its own sake is not one.
signals: [auth, authentication, authorization, authorisation, login, password, token, session,
  oauth, jwt, secret, permission, role, billing, payment, invoice, refund, stripe, pii, gdpr,
  personal data, user data, customer data, encrypt, sql, upload, cookie, csrf, subprocess]
angle:
  id: security
  missing_when: it changes how untrusted input, privilege, secrets or money are handled
