"""The commands, flags and settings that the product has now."""

import typer.main
from pydantic import BaseModel

from sessrec.config import models


def commands(app):
    def under(group, prefix):
        for word, command in group.commands.items():
            if hasattr(command, "commands"):
                yield from under(command, f"{prefix}{word} ")
            else:
                yield prefix + word, command

    return under(typer.main.get_command(app), "")


def flags(command):
    return [flag for param in command.params for flag in param.opts if flag.startswith("-")]


def tables():
    found = vars(models).values()
    return [one for one in found if isinstance(one, type) and issubclass(one, BaseModel)]
