import re
from pathlib import Path

from tests.support import calc, pictures
from tests.support.laptop import arcus, commit, git


async def test_a_story_files_images_go_in_and_screenshots_come_out_beside_the_description(checkout, env, model):
    (checkout / "shots").mkdir()
    for path, content in pictures.FILES.items():
        (checkout / path).write_bytes(content)
    git(checkout, "add", "shots")
    commit(checkout, {".github/arcus.toml": pictures.CONFIG})
    (checkout / "STORY.md").write_text("# Add double\n\n![now](shots/red.png) ![lost](lost.png)\n")
    model.script["*/spec_writer/*"] = [calc.spec(small=calc.small())]

    done = await arcus(checkout, env, "run", "STORY.md", "--mode", "afk")
    assert done.status == 0 and done.says("lost.png was left out, because there is no such file"), done
    assert any("image/png" in str(request.body) for request in model.requests if "spec_writer" in request.call)
    [description] = (checkout / ".git/arcus").glob("*/PR_DESCRIPTION.md")
    shown = [Path(description.parent, path) for path in re.findall(r"!\[\w+\]\((\S+)\)", description.read_text())]
    assert [path.read_bytes() for path in shown] == [pictures.BLUE, pictures.RED, pictures.BLUE]
