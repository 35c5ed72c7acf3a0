"""An image file, as a name and its bytes."""

import base64
from dataclasses import dataclass, field
from pathlib import PurePosixPath

_MEDIA_TYPES = {".png": "image/png", ".jpg": "image/jpeg"}


@dataclass(frozen=True)
class Image:
    name: str
    content: bytes = field(repr=False)

    @property
    def media_type(self) -> str:
        return _MEDIA_TYPES[PurePosixPath(self.name).suffix]

    @property
    def base64(self) -> str:
        return base64.b64encode(self.content).decode()
