"""Redraws an untrusted image as a small PNG or JPEG, which every provider takes."""

import io

from PIL import Image as Pillow
from PIL import ImageOps

from stages.toolkit.base.image import Image

MAX_IMAGE_BYTES = 10 << 20  # GitHub's own limit on an attached image
MAX_IMAGE_PIXELS = 50_000_000
KEPT_BYTES = 400_000
FORMATS = ("PNG", "JPEG", "GIF", "WEBP")
JPEG_QUALITIES = (85, 60, 30)


class UnusableImage(Exception):
    """The text completes the sentence "It was left out, because …"."""


def check_size(size: int) -> None:
    if size > MAX_IMAGE_BYTES:
        raise UnusableImage(f"it is larger than {MAX_IMAGE_BYTES >> 20} MB")


def fitted(content: bytes, stem: str, within: tuple[int, int]) -> Image:
    """Redraw the first frame upright, without metadata and no larger than `within` pixels. It blocks."""
    check_size(len(content))
    too_many_pixels = UnusableImage(f"it has more than {MAX_IMAGE_PIXELS // 10**6} million pixels")
    try:
        with Pillow.open(io.BytesIO(content), formats=FORMATS) as opened:
            if opened.width * opened.height > MAX_IMAGE_PIXELS:
                raise too_many_pixels
            opened.draft("RGB", within)  # a JPEG is then decoded at no more than the size needed
            drawn = opened.convert("RGBA" if opened.has_transparency_data else "RGB")
        drawn.thumbnail(within)  # first, as each step makes a copy
        drawn = ImageOps.exif_transpose(drawn).convert("RGBA")
    except Pillow.DecompressionBombError:
        raise too_many_pixels from None
    except (OSError, ValueError, SyntaxError):
        raise UnusableImage("it is not a whole PNG, JPEG, GIF or WebP image") from None
    flat = Pillow.new("RGB", drawn.size, "white")
    flat.paste(drawn, mask=drawn)
    flat.save(file := io.BytesIO(), "PNG")
    if file.tell() <= KEPT_BYTES:
        return Image(f"{stem}.png", file.getvalue())
    for quality in JPEG_QUALITIES:
        flat.save(file := io.BytesIO(), "JPEG", quality=quality)
        if file.tell() <= KEPT_BYTES:
            break
    return Image(f"{stem}.jpg", file.getvalue())
