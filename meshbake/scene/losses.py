"""What the lossy options took, for the report."""

import msgspec


class Loss(msgspec.Struct, frozen=True):
    """What one lossy option took."""

    option: str
    amount: float  # the first figure of the description
    description: str
