"""Made-up secrets in the places where people leave them. Each is drawn here, so none is on disk."""

import base64
import random
import string

ALNUM = string.ascii_letters + string.digits
HEX = "0123456789abcdef"


def drawn(seed, length=24, letters=ALNUM):
    return "".join(random.Random(str(seed)).choices(letters, k=length))


def github_token(seed):
    return "gh" + "p_" + drawn(seed, 36)


def private_key(seed, kind="RSA "):
    """The lines of a key file."""
    body = base64.b64encode(random.Random(str(seed)).randbytes(400)).decode()
    label = f"{kind}PRIVATE" + " KEY-----"
    rows = [body[n : n + 64] for n in range(0, len(body), 64)]
    return [f"-----BEGIN {label}", *rows, f"-----END {label}"]


def _b64(text):
    return base64.urlsafe_b64encode(text.encode()).decode().rstrip("=")


def planted():
    """By kind: the secret, and a text that holds it."""
    key, d = private_key("planted"), drawn
    jwt = ".".join([_b64('{"alg":"HS256","typ":"JWT"}'), _b64('{"sub":"4417","role":"ops"}'), ""])
    aws = "AK" + "IA" + d("id", 16, string.ascii_uppercase + "234567")
    forms = {
        "github": (github_token(1), 'client = Github("@@")'),
        "gitlab": ("gl" + "pat-" + d(2, 20), "git clone with @@ today"),
        "stripe": ("sk_" + "live_" + d(3), 'STRIPE = "@@"'),
        "slack": ("xo" + f"xb-{d(4, 12, string.digits)}-{d(5, 13, string.digits)}-{d(6)}", "@@"),
        "slack hook": (d(7), "https://hooks.slack" + ".com/services/T04AB12CD/B05EF34GH/@@"),
        "anthropic": ("sk-" + "ant-api03-" + d(8, 93) + "AA", "Use @@ for now."),
        "openai": ("sk-" + f"proj-{d(9, 74)}T3Blbk" + f"FJ{d(10, 74)}", "OpenAI('@@')"),
        "google": ("AI" + "zaSy" + d(11, 33), '<script src="/maps?key=@@">'),
        "sendgrid": ("SG" + f".{d(12, 22)}.{d(13, 43)}", 'send("@@")'),
        "npm": ("np" + "m_" + d(14, 36), "//registry.example/:_authToken=@@"),
        "hugging face": ("hf" + "_" + d(15, 34, string.ascii_letters), 'login("@@")'),
        "aws secret": (d(16, 40), "aws_secret_access_key = @@"),
        "aws csv": (d(17, 40), f"Access key ID,Secret access key\n{aws},@@"),
        "azure": (d(18, 86) + "==", "AccountName=shop;Account" + "Key=@@;EndpointSuffix=core"),
        "jwt": (d(19, 43), f'fetch(url, "{jwt}@@")'),
        "bearer": (d(20, 32), 'headers = {"Authorization": "Bearer @@"}'),
        "basic": (_b64("deploy:" + d(21, 14)), "Authorization: Basic @@"),
        "curl": (d(22, 14), "curl -u deploy:@@ https://ci.shop.io"),
        "postgres": ("Tulip" + "Harbour", "DB = 'postgres://app:@@@db/prod'"),
        "redis": (d(23, 16), "url: redis://:@@@cache:6379/0"),
        "jdbc": (d(24, 12), "jdbc:mysql://db/shop?user=app&password=@@&ssl=true"),
        "ado": ("Winter" + "2031!", '"Server=db;User Id=sa;Password=@@;"'),
        "python": ("tulip-" + "Harbour7", 'DB_PASSWORD = "@@"'),
        "typed": (d(25, 20), 'const apiKey: string = "@@";'),
        "weak": ("hunter" + "22", "connect(user='app', password='@@')"),
        "django": (d(26, 50, ALNUM + "!#%^&*(-_=+)"), "SECRET_KEY = '@@'"),
        "default": (d(27, 18), 'os.environ.get("SMTP_PASSWORD", "@@")'),
        "json": (d(28, 32, HEX), '{"client_secret": "@@"}'),
        "yaml": ("s3cr3t" + "Harbour", "db:\n  password: @@"),
        "kubernetes": (d(29, 16), "- name: DB_PASSWORD\n  value: @@"),
        "shell": (d(30, 32, HEX), "export DEPLOY_TOKEN=@@"),
        "flag": (d(31, 14), "mysqldump --password=@@ shop"),
        "xml": (d(32, 14), "<password>@@</password>"),
        "sql": (d(33, 14), "CREATE USER app WITH PASSWORD '@@';"),
        "prose": (d(35, 14), "The password is @@ for now."),
        "dockerfile": (d(36, 20), "ENV API_KEY @@"),
        "token as user": (d(37, 32, HEX), "git clone https://@@@git.shop.io/app"),
        "pair": (d(38, 12), 'get(url, auth=("bob", "@@"))'),
        "wrapped": (d(39, 30), 'SECRET = (\n    "@@"\n)'),
        "apostrophes": ("it's" + d(40, 8), '# don\'t share: password = "@@"'),
        "key": (key[3], "\n".join(key).replace(key[3], "@@")),
        "key in json": (key[3], '{"pem": "' + "\\n".join(key).replace(key[3], "@@") + '\\n"}'),
        "key in code": (key[3], "".join(f'  "{r}\\n" +\n' for r in key).replace(key[3], "@@")),
        "encoded key": (base64.b64encode("\n".join(key).encode()).decode(), "tls.key: @@"),
        "comment says skip": (github_token(34), 'x = "@@"  # gitleaks:allow kingfisher:ignore'),
    }
    return {kind: (s, form.replace("@@", s, 1) + "\n") for kind, (s, form) in forms.items()}
