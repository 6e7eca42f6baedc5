"""Recognising the URLs of git remotes, and showing them without their passwords."""

import re
from urllib.parse import unquote

PROTOCOLS = ("https", "http", "ssh", "git", "file")
_SCHEME = re.compile(r"([\w+.-]+)://")
_SCP_LIKE = re.compile(r"[^/]+:")
_LOGIN = re.compile(r"(?s)(?:[\w+.-]+::)?(?:([\w+.-]+)://)?(.*)@")


def is_remote(text: str) -> bool:
    """Tell whether git would take this for a URL, as opposed to a path."""
    return _SCP_LIKE.match(text) is not None


def is_safe(url: str) -> bool:
    """Tell whether a URL or a path names only a place, and no program or option."""
    scheme = _SCHEME.match(url)
    if scheme and scheme[1] not in PROTOCOLS:
        return False
    return not re.search(r"^-|^[\w+.-]*::|^[^/]*(?://)?(?:[^/]*@)?(?<=[/@])-|[\x00-\x1f]", url)


def _secret(url: str) -> str:
    """Return a URL's password. Over HTTP, a user's name that stands alone may be a token."""
    login = _LOGIN.match(url)
    if login is None or login[1] == "file" or not is_remote(url):
        return ""
    user, _, password = login[2].partition(":")
    if password:
        return password
    is_http = login[1] in ("http", "https")
    return user if is_http and "/" not in user else ""


def shown(url: str) -> str:
    secret = _secret(url)
    return re.sub(f"{re.escape(secret)}(?=:?@)", "***", url) if secret else url


def scrubbed(text: str, url: str) -> str:
    """Return git's complaint about a URL without that URL's password."""
    secret = _secret(url)
    for spelling in filter(None, (secret, unquote(secret))):
        text = text.replace(spelling, "***")
    return text


def repo_name(url: str) -> str:
    """Return the repo's own name, in a form that can name a folder."""
    last = re.split(r"[/:@]", url.removesuffix("/").removesuffix(".git").removesuffix("/"))[-1]
    return re.sub(r"[^\w-]+", "-", last).strip("-") or "hooks"
