"""The files whose contents no model is sent, whether or not redaction would recognise them."""

import re
from fnmatch import fnmatch

SECRET_FILES = tuple(
    """.env .env.* *.env .envrc *.pem *.key *.p12 *.pfx *.ppk *.jks *.keystore *.kdbx *.gpg *.asc
    id_rsa* id_dsa* id_ecdsa* id_ed25519* .netrc .npmrc .pypirc .pgpass .htpasswd *.tfvars *.tfstate
    credentials credentials.* .credentials.* secrets.* .secrets*""".split()
)


def names_a_secret_file(text: str) -> bool:
    for name in set(re.findall(r"[\w.-]+", text.lower())):
        if any(fnmatch(name, pattern) for pattern in SECRET_FILES):
            return True
    return False
