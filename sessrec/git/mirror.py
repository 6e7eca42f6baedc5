"""A bare copy of a remote, from which commits are unpacked without running anything."""

import io
import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from sessrec.base.errors import SessrecError
from sessrec.base.paths import is_inside, real
from sessrec.base.text import decode_exactly
from sessrec.git import command, urls

_LARGEST_FILE = 16 << 20
_LINK_MODE = "120000"
_EXECUTABLE_MODE = "100755"


class Unreachable(SessrecError):
    """The remote did not answer, or refused."""


@dataclass(frozen=True)
class _TreeEntry:
    mode: str
    object_id: str
    path: str


def _why_not_unpacked(kind: str, size: str, path: str) -> str | None:
    if kind != "blob":
        return "a submodule is not fetched"
    if {"", ".", "..", ".git"} & set(path.lower().split("/")):
        return "its path is not safe"
    if int(size) > _LARGEST_FILE:
        return "it is over 16 MiB"
    return None


def _make_links(folder: Path, targets: dict[str, bytes]) -> list[str]:
    """Make the symlinks that stay inside `folder`, and return the names of the others."""
    for name, target in targets.items():
        (folder / name).symlink_to(decode_exactly(target).replace("\0", ""))
    # Judged once all exist, since one link may lead through another.
    outward = [name for name in targets if not is_inside(real(folder / name), real(folder))]
    for name in outward:
        (folder / name).unlink()
    return outward


@dataclass(frozen=True)
class Mirror:
    url: str
    folder: Path

    def _ask_remote(self, start: Path, *arguments: str) -> None:
        try:
            command.unattended(start, *arguments, protocols=urls.PROTOCOLS)
        except command.GitError as error:
            first_line = error.complaint.strip().partition("\n")[0].removeprefix("fatal: ")
            raise Unreachable(
                f"cannot fetch {urls.shown(self.url)}: {urls.scrubbed(first_line, self.url)}",
                "Check the URL, the network, and that git can log in there without asking."
                " Then run the command again.",
            ) from None

    def _fetch(self, *refspecs: str) -> None:
        options = ("--quiet", "--prune", "--no-recurse-submodules", "--no-write-fetch-head")
        self._ask_remote(self.folder, "--git-dir=.", "fetch", *options, "--", self.url, *refspecs)

    def _local(self, *arguments: str, stdin: bytes = b"") -> bytes:
        return command.unattended(self.folder, "--git-dir=.", *arguments, stdin=stdin)

    def refresh(self) -> None:
        """Fetch the remote's branches and tags as they are now."""
        if self.folder.exists():
            self._fetch("+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")
            return
        new = self.folder.with_suffix(".new")
        shutil.rmtree(new, ignore_errors=True)
        options = ("--quiet", "--bare", "--no-local", "--template=")
        self._ask_remote(new.parent, "clone", *options, "--", self.url, str(new))
        new.rename(self.folder)

    def fetch_by_id(self, commit: str) -> None:
        """Ask for a commit that no branch or tag leads to. Not every server gives one."""
        self._fetch(f"+{commit}:refs/pins/{commit}")

    def _commit_at(self, name: str) -> str | None:
        if not self.folder.exists():
            return None
        answer = self._local("cat-file", "--batch-check", stdin=f"{name}^{{commit}}\n".encode())
        found = re.match(r"([0-9a-f]+) commit ", decode_exactly(answer))
        return found[1] if found else None

    def has(self, commit: str) -> bool:
        return self._commit_at(commit) == commit

    def fixed_commit(self, rev: str) -> str | None:
        """Return the commit that a tag or an id stands for."""
        if self.has(rev):
            return rev
        commit = self._commit_at(f"refs/tags/{rev.removeprefix('refs/tags/')}")
        if commit is None and re.fullmatch(r"[0-9a-f]{7,}", rev):
            return self._commit_at(rev)
        return commit

    def commit_of(self, rev: str | None) -> str | None:
        """Return the commit of a tag, an id or a branch, or else of the default branch."""
        if rev in (None, "HEAD"):
            return self._commit_at("HEAD")
        branch = f"refs/heads/{str(rev).removeprefix('refs/heads/')}"
        return self.fixed_commit(str(rev)) or self._commit_at(branch)

    def default_branch(self) -> str:
        return decode_exactly(self._local("rev-parse", "--abbrev-ref", "HEAD")).strip()

    def _entries(self, commit: str) -> tuple[list[_TreeEntry], list[str]]:
        entries = []
        left = []
        for line in command.fields(decode_exactly(self._local("ls-tree", "-rlz", commit))):
            details, _, path = line.partition("\t")
            mode, kind, object_id, size = details.split()
            reason = _why_not_unpacked(kind, size, path)
            if reason:
                left.append(f"{path} ({reason})")
            else:
                entries.append(_TreeEntry(mode, object_id, path))
        return entries, left

    def unpack(self, commit: str, folder: Path) -> list[str]:
        """Write a commit's files into a new folder, and return what was left, with the reasons.

        Blobs are written as they are stored, since a checkout or an archive would run filters.
        """
        entries, left = self._entries(commit)
        wanted = "".join(f"{entry.object_id}\n" for entry in entries)
        blobs = io.BytesIO(self._local("cat-file", "--batch", stdin=wanted.encode()))
        folder.mkdir(parents=True)
        links = {}
        for entry in entries:
            size = int(blobs.readline().split()[-1])
            content = blobs.read(size + 1)[:size]
            path = folder / entry.path
            path.parent.mkdir(parents=True, exist_ok=True)
            if entry.mode == _LINK_MODE:
                links[entry.path] = content  # Made last, so that nothing is written through one.
            else:
                path.write_bytes(content)
                os.chmod(path, 0o755 if entry.mode == _EXECUTABLE_MODE else 0o644)
        outward = _make_links(folder, links)
        return left + [f"{name} (a symlink leads out of the repo)" for name in outward]
