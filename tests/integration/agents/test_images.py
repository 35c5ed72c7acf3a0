import io
import random

import httpx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image as Pillow

from bot.github.attachments import is_hosted
from bot.local.images import take_files
from stages.framework.artifacts.images import LEGEND, STORY_IMAGES, images_in
from stages.framework.artifacts.story_images import SIZE_FOR_A_MODEL, sources_in
from stages.toolkit.base.fit_image import KEPT_BYTES, MAX_IMAGE_BYTES, UnusableImage, fitted
from tests.support.agents import PIXEL, drawn


def saved(image, kind, **options):
    image.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def redrawn(content):
    return Pillow.open(io.BytesIO(fitted(content, "x", SIZE_FOR_A_MODEL).content))


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "GIF", "WEBP"])
def test_a_large_image_of_any_kind_is_shrunk(kind):
    assert redrawn(drawn((3136, 100), kind=kind)).size == (1568, 50)


def test_a_photograph_is_turned_upright_made_small_and_loses_its_metadata():
    exif = Pillow.Exif()
    exif.update({0x0112: 6, 0x010F: "A camera"})
    photo = saved(Pillow.frombytes("RGB", (900, 600), random.Random(0).randbytes(900 * 600 * 3)), "JPEG", exif=exif)
    image = fitted(photo, "x", SIZE_FOR_A_MODEL)
    assert (image.name, image.media_type) == ("x.jpg", "image/jpeg")
    assert len(image.content) <= KEPT_BYTES and b"A camera" not in image.content
    assert Pillow.open(io.BytesIO(image.content)).size == (600, 900)


def test_what_is_transparent_turns_white():
    assert redrawn(saved(Pillow.new("RGBA", (2, 2)), "PNG")).getpixel((0, 0)) == (255, 255, 255)


@pytest.mark.parametrize(
    ("content", "why"),
    [
        (lambda: b"<svg/>", "not a whole PNG"),
        (lambda: drawn((8, 8), kind="TIFF"), "not a whole PNG"),
        (lambda: drawn((400, 400))[:100], "not a whole PNG"),
        (lambda: PIXEL + bytes(MAX_IMAGE_BYTES), "larger than 10 MB"),
        (lambda: saved(Pillow.new("1", (8000, 7000)), "PNG"), "50 million pixels"),
    ],
)
def test_what_cannot_be_shown_says_why(content, why):
    with pytest.raises(UnusableImage, match=why):
        redrawn(content())


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@settings(derandomize=True, max_examples=150)
@given(st.sampled_from(["PNG", "JPEG", "GIF", "WEBP"]), st.integers(0, 60), st.binary(min_size=1, max_size=4))
def test_a_damaged_image_is_redrawn_or_refused(kind, at, damage):
    whole = drawn((8, 8), kind=kind)
    try:
        assert redrawn(whole[:at] + damage + whole[at + len(damage) :]).format == "PNG"
    except UnusableImage as fault:
        assert str(fault).startswith("it ")


def test_only_the_images_that_a_reader_sees_are_found():
    story = (
        '![a](one.png "title") <IMG width=3 SRC="two.png?a=1&amp;b=2"> ![b][c] ![again](one.png)\r\n\r\n'
        "[link](no.png) `![code](no.png)` <!-- <img src=no.png> -->\n\n```\n![](no.png)\n```\n\n[c]: <three 好.png>"
    )
    assert sources_in(story) == ["one.png", "two.png?a=1&b=2", "three%20%E5%A5%BD.png"]


@settings(derandomize=True, max_examples=100)
@given(st.lists(st.sampled_from(["![", "](", ")", "<img ", "src=", '"', ">", "<![", "<!", "&#", "x", "\n", "`", "\0"])))
def test_any_text_before_an_image_is_read_without_fault(pieces):
    assert sources_in("![](first.png)\n\n" + "".join(pieces))[0] == "first.png"


@pytest.mark.parametrize(
    ("home", "source", "hosted"),
    [
        ("https://github.com", "https://GitHub.com/user-attachments/assets/1", True),
        ("https://github.com", "https://private-user-images.githubusercontent.com/1/2.png?jwt=a", True),
        ("https://git.example", "https://media.git.example/user/1/files/2", True),
        ("https://git.example", "https://user-images.githubusercontent.com/1/2.png", False),
        ("https://github.com", "https://camo.githubusercontent.com/1/2", False),
        ("https://github.com", "https://github.com.example/1.png", False),
        ("https://github.com", "https://github.com@git.example/1.png", False),
        ("https://github.com", "https://github.com:8443/1.png", False),
        ("https://github.com", "http://github.com/1.png", False),
        ("https://github.com", "https://[/1.png", False),
        ("https://github.com", "docs/1.png", False),
    ],
)
def test_only_githubs_own_hosts_are_fetched_from(home, source, hosted):
    assert is_hosted(source, httpx.URL(home)) is hosted


async def test_a_story_files_images_are_named_from_its_folder_up_to_a_count(tmp_path):
    (tmp_path / "my shot.png").write_bytes(PIXEL)
    many = " ".join(f"![](gone-{number}.png)" for number in range(8))
    taken = await take_files(f"![](<my shot.png>) ![](https://example.invalid/a.png) ![](.) {many}", tmp_path)
    assert [image.name for image in images_in(taken, STORY_IMAGES)] == ["images/1.png"]
    first, remote, folder, *_, last = taken[LEGEND].splitlines()
    assert first == "- `my%20shot.png` is images/1.png."
    assert "not a file on this machine" in remote and "no such file" in folder and "3 more were left out" in last
