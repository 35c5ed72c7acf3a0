"""The version of all that Arcus stores. What a newer Arcus wrote is refused, so it is never misread or overwritten."""

from typing import Annotated, Final, Literal

from pydantic import BeforeValidator

FORMAT: Final = 1


class NewerFormat(Exception):
    """No ValueError, so that pydantic lets it through and nobody takes it for a damaged record."""


def refuse_newer(found: object) -> object:
    if isinstance(found, int) and found > FORMAT:
        raise NewerFormat(
            f"A newer Arcus stored this in format {found}, and this one reads only up to format {FORMAT}. "
            "It is left as it is. Upgrade this Arcus."
        )
    return found


Format = Annotated[Literal[1], BeforeValidator(refuse_newer)]
