"""Images as artifacts. Artifacts are text, so an image is kept in base64, under its file's name."""

import base64
from collections.abc import Iterable, Mapping

from stages.toolkit.base.image import Image

STORY_IMAGES = "images/"
SCREENSHOTS = "screenshots/"
LEGEND = "images.md"  # which of the story's images each one is


def is_image(artifact: str) -> bool:
    return artifact.startswith((STORY_IMAGES, SCREENSHOTS))


def file_of(artifact: str, text: str) -> bytes:
    """Return an artifact's content as a file."""
    return base64.b64decode(text) if is_image(artifact) else text.encode()


def text_of(artifact: str, file: bytes) -> str:
    """Return a file's content as an artifact."""
    return (base64.b64encode(file) if is_image(artifact) else file).decode()


def as_artifacts(images: Iterable[Image]) -> dict[str, str]:
    return {image.name: image.base64 for image in images}


def images_in(texts: Mapping[str, str], folder: str) -> list[Image]:
    return [
        Image(name, file_of(name, text)) for name, text in sorted(texts.items()) if text and name.startswith(folder)
    ]
