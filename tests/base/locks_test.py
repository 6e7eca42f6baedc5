import os

import pytest

from sessrec.base.locks import LockIsHeld, is_held, locked


def test_a_lock_has_one_holder_and_is_free_after_a_failure(tmp_path):
    lock = tmp_path / "new" / "lock"
    assert not is_held(lock)
    with locked(lock):
        with pytest.raises(LockIsHeld), locked(lock, timeout=0):
            pass
        assert is_held(lock)
    with pytest.raises(ZeroDivisionError), locked(lock, timeout=0):
        raise ZeroDivisionError
    assert not is_held(lock)
    assert lock.stat().st_mode & 0o777 == 0o600


def test_a_forked_child_does_not_keep_a_released_lock(tmp_path):
    lock = tmp_path / "lock"
    reading, writing = os.pipe()
    with locked(lock):
        child = os.fork()
        if child == 0:
            os.read(reading, 1)
            os._exit(0)
    is_still_held = is_held(lock)
    os.write(writing, b"x")
    os.waitpid(child, 0)
    assert not is_still_held
