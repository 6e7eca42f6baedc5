"""Seeded fake secrets and the places they turn up, for the tests and the redaction benchmark."""

from __future__ import annotations

import random
import string

ALNUM = string.ascii_letters + string.digits
HEX = "0123456789abcdef"


def noise(length: int, alphabet: str = ALNUM, seed: int = 0) -> str:
    return "".join(random.Random(f"{seed}/{length}").choices(alphabet, k=length))


def provider_tokens(seed: int = 0) -> dict[str, str]:
    def body(length: int, alphabet: str = ALNUM) -> str:
        return noise(length, alphabet, seed)

    digits = body(12, string.digits)
    return {
        "anthropic": "sk-ant-" + "api03-" + body(93, ALNUM + "-_") + "AA",
        "openai": "sk-" + "proj-" + body(74) + "T3Blbk" + "FJ" + body(74),
        "openrouter": "sk-" + "or-v1-" + body(64, HEX),
        "github": "ghp" + "_" + body(36),
        "github fine-grained": "github" + "_pat_" + body(22) + "_" + body(59),
        "gitlab": "glpat" + "-" + body(20),
        "slack": "xoxb" + f"-{digits}-{digits[::-1]}-" + body(24),
        "aws": "AKIA" + body(16, string.ascii_uppercase + "234567"),
        "google": "AIza" + body(35),
        "google oauth": "ya29" + "." + body(100),
        "stripe": "sk_" + "live_" + body(24),
        "npm": "npm" + "_" + body(36),
        "pypi": "pypi-" + "AgEIcHlwaS5vcmc" + body(120),
        "hugging face": "hf" + "_" + body(34, string.ascii_letters),
        "groq": "gsk" + "_" + body(52),
        "sendgrid": "SG" + "." + body(22) + "." + body(43),
        "digitalocean": "dop" + "_v1_" + body(64, HEX),
        "vault": "hvs" + "." + body(95),
        "shopify": "shpat" + "_" + body(32, HEX),
        "jwt": "eyJ" + "hbGciOiJIUzI1NiJ9." + "eyJ" + "zdWIiOiIxMjM0NTYifQ." + body(43),
    }


def key_lines(seed: int = 0) -> list[str]:
    return [noise(64, ALNUM + "+/", seed + line) for line in range(4)] + [noise(10) + "=="]


def boundary(which: str, label: str = "RSA PRIVATE KEY") -> str:
    return f"-----{which} {label}-----"


# In each template, § stands for the secret.
PASSWORD_PLACES = (
    "DB_PASSWORD=§",
    "export PGPASSWORD='§' && psql",
    'docker run -e MYSQL_ROOT_PASSWORD="§" -p 3306:3306 mysql',
    "SMTP_PASS=§\r\nPORT=25\r\n",
    "A=1\x00API_KEY=§\x00B=2",
    "SECRET_KEY_BASE=§ rails s",
    "DB_PASSWORD_PROD=§",
    "GITHUB_TOKEN=§; make",
    "echo ${DB_PASSWORD:-§}",
    "ENV DB_PASSWORD §",
    "password: §",
    "db:\n  password: § # rotate\n  port: 5432",
    "password: |\n  §\nport: 1",
    "- name: DB_PASSWORD\n  value: §",
    '{"name": "API_TOKEN", "value": "§"}',
    "password = §",
    "spring.datasource.password=§",
    "aws_secret_access_key = §",
    "//registry.example.com/:_authToken=§",
    'password = "§"',
    'password: str = "§"',
    'const apiKey: string = "§";',
    'token := "§"',
    "'password' => '§',",
    "connect(user='me', password='§')",
    'os.environ["API_KEY"] = "§"',
    'os.getenv("DB_PASSWORD", "§")',
    '{"password": "§", "user": "me"}',
    '{"clientSecret":"§"}',
    r'curl -d "{\"password\": \"§\", \"a\": 1}"',
    r'"{\\\"api_key\\\":\\\"§\\\"}"',
    r'"A=1\nPASSWORD=§\nB=2"',
    "<password>§</password>",
    "**Password:** §",
    "Server=db;User Id=me;Password=§;Encrypt=true",
    "https://example.com/cb?access_token=§&state=1",
    "my password is § by the way",
    "machine example.com login me password §",
    "CREATE USER me WITH PASSWORD '§';",
    "CREATE USER me IDENTIFIED BY '§';",
    "tool --password § --verbose",
    "tool --password=§",
    "tool --db-password '§' run",
    "tool --password \\\n  § run",
    "tool --api-key § run",
    "tool --token §",
    'run(["tool", "--password", "§"])',
    "java -Ddb.password=§ App",
    "mysql -u root -p§ app",
    "mysqldump -p'§' app > out.sql",
    "sshpass -p § ssh -p 22 host",
    "docker login -u me -p § example.com",
    "echo '§' | docker login -u me --password-stdin",
    "echo § | sudo -S true",
    "API key: §",
    "PASS=§",
    "redis-cli -h host -a § ping",
    "openssl rsa -passin pass:§ -in a.pem",
    "curl -u me:§ https://example.com",
    "curl https://example.com \\\n  -sSu 'me:§'",
    "curl --user=me:§ https://example.com",
    "postgres://me:§@db:5432/app",
    "redis://:§@host",
    "git clone https://me@example.com:§@example.com/a/b.git",
    "me:§@tcp(db:3306)/app",
    "Authorization: Bearer §",
    "curl -H 'Authorization: Basic §' https://example.com",
    '{"Authorization": "token §"}',
    "authorization: §",
    'curl -H "X-Api-Key: §" https://example.com',
    "PRIVATE-TOKEN: §",
    "SESSION_COOKIE=§",
    "\x1b[01;31m\x1b[KPASSWORD\x1b[m\x1b[K=§\x1b[0m",
    "\ud800 \u0130\u0130 password=§ \udfff",
)
