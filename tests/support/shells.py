"""The launcher under each shell, with no programs at hand but those that macOS has too."""

import shutil

from sessrec.hooks.layers import launcher
from tests.support import tools
from tests.support.machine import write

SHELLS = ("dash", "bash", "busybox")
PROGRAMS = ("cat", "du", "find", "grep", "mkdir", "mv", "rm")


def _replaced(text, old, new):
    assert old in text
    return text.replace(old, new)


def use(machine, monkeypatch, shell, setsid):
    """From now on, `sync` writes a launcher for that shell."""
    program, box = tools.need(shell), machine.root / "toolbox"
    box.mkdir()
    (box / "sh").symlink_to(program)  # Under this name bash keeps to POSIX, as it does on macOS.
    for name in PROGRAMS:
        (box / name).symlink_to(program if shell == "busybox" else shutil.which(name))
    if setsid:
        (box / "setsid").symlink_to(program if shell == "busybox" else tools.need("setsid"))
    write(box / "git", f'#!/bin/sh\nPATH={machine.env["PATH"]}\nexec git "$@"\n', executable=True)
    render = launcher.render

    def for_this_shell(*arguments, script="launcher.sh"):
        text = render(*arguments, script=script)
        if script != "launcher.sh":
            return text
        text = _replaced(text, "#!/bin/sh", f"#!{box}/sh")
        return _replaced(text, "PATH=${PATH:+$PATH:}/usr/bin:/bin", f"PATH={box}")

    monkeypatch.setattr(launcher, "render", for_this_shell)
