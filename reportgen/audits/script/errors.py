"""Why a script cannot be judged."""


class UntestableError(Exception):
    """`reason` goes into the report. `private` may hold paths and the script's output, and is for the terminal."""

    def __init__(self, reason: str, private: str = "") -> None:
        super().__init__(reason)
        self.reason, self.private = reason, private
