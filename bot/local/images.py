"""Reads the images that a story file shows, and writes the screenshots that a run leaves."""

from pathlib import Path
from urllib.parse import unquote

from stages.framework.artifacts.access import Artifacts
from stages.framework.artifacts.images import SCREENSHOTS, images_in
from stages.framework.artifacts.story_images import sources_in, take_images
from stages.toolkit.base import files
from stages.toolkit.base.fit_image import UnusableImage, check_size


async def take_files(story: str, folder: Path) -> dict[str, str]:
    """The story's images, as artifacts. Relative paths start at `folder`."""

    async def load(source: str) -> bytes:
        if "://" in source or source.startswith("data:"):
            raise UnusableImage("it is not a file on this machine. Save it beside the story, and name that file")
        try:
            path = folder / Path(unquote(source)).expanduser()
            if not path.is_file():
                raise UnusableImage("there is no such file")
            check_size(path.stat().st_size)
            return path.read_bytes()
        except (OSError, RuntimeError):
            raise UnusableImage("it cannot be read") from None

    return await take_images(sources_in(story), load)


def save_screenshots(artifacts: Artifacts, beside: Path) -> Path | None:
    """Write the screenshots where the description's relative addresses point. Returns their folder, if any."""
    folder = beside / SCREENSHOTS
    files.remove(folder)
    for image in images_in(artifacts.texts, SCREENSHOTS):
        folder.mkdir(exist_ok=True)
        (beside / image.name).write_bytes(image.content)
    return folder if folder.exists() else None
