"""How a handler ends its call with an error."""


class Refused(Exception):
    """The call returns this status and does nothing more."""

    def __init__(self, status: int) -> None:
        self.status = status
