"""How the service says no."""


class Refusal(Exception):
    """A request that is turned away. Its message names the cause, and any limit that was hit."""

    def __init__(
        self,
        status: int,
        code: str,
        message: str,
        *,
        limit: str | None = None,
        retry_after_s: int | None = None,
    ) -> None:
        super().__init__(message)
        self.status = status
        self.code = code
        self.message = message
        self.limit = limit
        self.retry_after_s = retry_after_s


class SetupError(Exception):
    """A setting, a file or the machine is wrong, and the message says how to put it right."""
