"""Run `[commands] screenshot` on the base and on the change. The pictures are for people, and no floor reads them."""

import asyncio
from dataclasses import dataclass, field, replace
from pathlib import Path

from stages.framework.artifacts.images import SCREENSHOTS, as_artifacts
from stages.framework.artifacts.screenshots import GALLERY, Gallery, ScreenshotPair
from stages.framework.engine.checkpoint import digest
from stages.framework.runtime.agent_calls import side_by_side
from stages.framework.runtime.context import StepContext
from stages.toolkit.base import files
from stages.toolkit.base.fit_image import MAX_IMAGE_BYTES, UnusableImage, fitted
from stages.toolkit.base.image import Image
from stages.toolkit.project.project import Project

FOLDER_VARIABLE = "ARCUS_SCREENSHOTS"
MAX_SCREENSHOTS = 50  # read from each side
MAX_PAIRS_SHOWN = 6
SCREENSHOT_SECONDS = 600
SIZE_FOR_A_PERSON = (1600, 4000)
SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".webp")
_OUTPUT_SHOWN = 1000


@dataclass
class _Side:
    images: dict[str, Image] = field(default_factory=dict)  # by the name that the command gave each
    faults: list[str] = field(default_factory=list)


async def take_screenshots(context: StepContext) -> dict[str, str]:
    """Return the screenshots as artifacts. Those of an earlier round are emptied."""
    if not (command := context.artifacts.config.commands.screenshot):
        return {}
    project = await context.project()
    revisions = {"Before": context.branch.base_commit, "After": await context.code()}
    before, after = await side_by_side(_take(project, command, side, rev) for side, rev in revisions.items())
    names = sorted({*before.images, *after.images})
    changed = [name for name in names if before.images.get(name) != after.images.get(name)]
    images: list[Image] = []

    def keep(image: Image | None, stem: str) -> str | None:
        if image is None:
            return None
        # With the digest in its name, a new picture is a new description too.
        images.append(replace(image, name=f"{SCREENSHOTS}{stem}-{digest(image.base64)[:8]}{Path(image.name).suffix}"))
        return images[-1].name

    gallery = Gallery(
        pairs=[
            ScreenshotPair(
                title=name,
                before=keep(before.images.get(name), f"{number}-before"),
                after=keep(after.images.get(name), f"{number}-after"),
            )
            for number, name in enumerate(changed[:MAX_PAIRS_SHOWN], 1)
        ],
        not_shown=changed[MAX_PAIRS_SHOWN:],
        unchanged=[name for name in names if name not in changed],
        faults=before.faults + after.faults,
    )
    earlier = {name: "" for name in context.artifacts.texts if name.startswith(SCREENSHOTS)}
    return {**earlier, **as_artifacts(images), GALLERY: gallery.model_dump_json(indent=1)}


async def _take(project: Project, command: str, side: str, rev: str) -> _Side:
    async with project.checkout(rev) as worktree:
        folder = worktree.slot.scratch / "screenshots"
        folder.mkdir()
        finished = await worktree.run(command, timeout=SCREENSHOT_SECONDS, env={FOLDER_VARIABLE: str(folder)})
        taken = await asyncio.to_thread(_collect, folder)
    if not finished.ok:
        taken.faults.insert(0, f"the command {finished.ending}.\n{finished.output.strip()[-_OUTPUT_SHOWN:]}".strip())
    elif not taken.images and not taken.faults:
        taken.faults.append(f"the command wrote no image into ${FOLDER_VARIABLE}.")
    return _Side(taken.images, [f"{side}: {fault}" for fault in taken.faults])


def _collect(folder: Path) -> _Side:
    if not files.is_folder(folder):
        return _Side()
    files.make_walkable(folder)
    found = sorted(path for path in folder.rglob("*") if path.suffix.lower() in SUFFIXES and files.is_file(path))
    taken = _Side(faults=[f"only the first {MAX_SCREENSHOTS} images were read."] if found[MAX_SCREENSHOTS:] else [])
    for path in found[:MAX_SCREENSHOTS]:
        name = str(path.relative_to(folder)).encode(errors="replace").decode()
        try:
            with path.open("rb") as file:
                taken.images[name] = fitted(file.read(MAX_IMAGE_BYTES + 1), "shot", SIZE_FOR_A_PERSON)
        except (UnusableImage, PermissionError) as fault:
            taken.faults.append(f"{name} was left out, because {getattr(fault, 'strerror', fault)}.")
    return taken
