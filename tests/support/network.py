"""Moves the test run into a network namespace that holds only loopback."""

import ctypes
import fcntl
import os
import socket
import struct
import sys
from pathlib import Path

NEW_NETWORK, NEW_USER = 0x40000000, 0x10000000
SET_FLAGS, UP_AND_RUNNING = 0x8914, 0x41


def is_loopback_only():
    return [name for _, name in socket.if_nameindex()] == ["lo"]


def _unshare():
    libc, user, group = ctypes.CDLL(None), os.getuid(), os.getgid()
    if libc.unshare(NEW_NETWORK) == 0:
        return True
    if libc.unshare(NEW_NETWORK | NEW_USER) != 0:
        return False
    Path("/proc/self/setgroups").write_text("deny")
    Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
    Path("/proc/self/gid_map").write_text(f"{group} {group} 1")
    return True


def _allowed():
    """Tried in a child, since some systems refuse halfway and there is no way back."""
    if (child := os.fork()) == 0:
        try:
            _enter()
            os._exit(0)
        finally:
            os._exit(1)
    return os.waitpid(child, 0)[1] == 0


def _enter():
    if not _unshare():
        raise PermissionError
    with socket.socket() as handle:
        fcntl.ioctl(handle, SET_FLAGS, struct.pack("16sH22x", b"lo", UP_AND_RUNNING))


def isolate():
    """Where this can't be done, the tests that run other people's programs are skipped."""
    if sys.platform == "linux" and not is_loopback_only() and _allowed():
        _enter()
