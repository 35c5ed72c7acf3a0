"""The version of all that Arcus stores. What a newer Arcus wrote is refused, so it is never misread or overwritten."""

from typing import Annotated, Final, Literal

from pydantic import BeforeValidator

FORMAT: Final = 1


class NewerFormat(Exception):
    """A record is from a newer Arcus. This is no ValueError, so pydantic does not report the record as damaged."""


def refuse_newer(found: object) -> object:
    if isinstance(found, int) and found > FORMAT:
        raise NewerFormat(
            f"A newer Arcus stored this in format {found}, and this one reads only up to format {FORMAT}. "
            "It is left as it is. Upgrade this Arcus."
        )
    return found


Format = Annotated[Literal[1], BeforeValidator(refuse_newer)]
