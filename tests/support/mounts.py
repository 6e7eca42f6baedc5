"""Bind mounts that only this test process, and what it starts, can see."""

import contextlib
import ctypes
import os
import sys

import pytest

_NEW_MOUNTS, _BIND, _RECURSIVE, _PRIVATE, _DETACH = 0x20000, 0x1000, 0x4000, 0x40000, 2
_REMOUNT_READ_ONLY = 0x21


@contextlib.contextmanager
def bound(folder, at, read_only=False):
    """Show `folder` at `at` too. That is how a disk that ignores case, or a sandbox, behaves."""
    libc = ctypes.CDLL(None)
    if sys.platform != "linux" or libc.unshare(_NEW_MOUNTS) != 0:
        pytest.skip("this needs a mount namespace")
    assert libc.mount(None, b"/", None, _RECURSIVE | _PRIVATE, None) == 0
    at.mkdir(exist_ok=True)
    assert libc.mount(os.fsencode(folder), os.fsencode(at), None, _BIND, None) == 0
    try:
        if read_only:
            assert libc.mount(None, os.fsencode(at), None, _BIND | _REMOUNT_READ_ONLY, None) == 0
        yield at
    finally:
        assert libc.umount2(os.fsencode(at), _DETACH) == 0
