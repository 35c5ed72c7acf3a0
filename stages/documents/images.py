"""Images as artifacts. Artifacts are text, so an image is kept in base64, under its file's name."""

import base64
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import PurePosixPath

STORY_IMAGES = "images/"
SCREENSHOTS = "screenshots/"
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


def is_image(artifact: str) -> bool:
    return artifact.startswith((STORY_IMAGES, SCREENSHOTS))


def as_artifacts(images: Iterable[Image]) -> dict[str, str]:
    return {image.name: image.base64 for image in images}


def images_in(texts: Mapping[str, str], folder: str) -> list[Image]:
    return [
        Image(name, base64.b64decode(text)) for name, text in sorted(texts.items()) if text and name.startswith(folder)
    ]
