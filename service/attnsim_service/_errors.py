"""How the service says no."""

from dataclasses import KW_ONLY, dataclass

import click


@dataclass(eq=False)
class Refusal(Exception):
    """A request that is turned away. Its message names the cause, and any limit that was hit."""

    status: int
    code: str
    message: str
    _: KW_ONLY
    limit: str | None = None
    retry_after_s: int | None = None


class SetupError(click.ClickException):
    """A setting, a file or the machine is wrong, and the message says how to put it right."""

    exit_code = 2
