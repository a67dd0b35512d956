"""The two ways in which netdesign fails."""


class InputError(ValueError):
    """Bad input. Each of `faults` says where it is and what to do."""

    def __init__(self, *faults: str) -> None:
        super().__init__(*faults)
        self.faults = faults

    def __str__(self) -> str:
        return "\n".join(self.faults)


class SolverError(RuntimeError):
    """The input was well formed, but a solver could not finish."""


def some_of(names: list[str], shown: int = 10) -> str:
    """A list for a message, cut short when it is long."""
    rest = f" and {len(names) - shown:,} more" if len(names) > shown else ""
    return ", ".join(names[:shown]) + rest
