"""A repository whose files for agents are symbolic links."""

from bot.demo.model.turns import answer, together
from stages.repo_notes.context_build import NOTES
from tests.support import calc
from tests.support.calc import write
from tests.support.repos import add_symbolic_links


async def test_notes_and_their_index_are_written_through_links_which_stay(world):
    await world.open(calc.FILES | {"CLAUDE.md": "# Ours\n", "docs/notes/old.md": "Old.\n"})
    add_symbolic_links(world.repository, {"AGENTS.md": "CLAUDE.md", ".context": "docs/notes"})
    notes = [write(f".context/{name}{'add.md' if name.endswith('/') else ''}", "True.\n") for name in NOTES]
    world.script["*/context_writer/1"] = [together(*notes), answer(summary="All.")]
    await world.command("/context")
    await world.expect("Ready for you to merge")
    index = await world.file("CLAUDE.md")
    assert index.startswith("# Ours\n")
    assert "(<docs/notes/flows/add.md>)" in index
    branch = (await world.pull())["head"]["sha"]
    assert world.repository.git.text("diff", "--name-only", "main", branch, "--", "AGENTS.md", ".context") == ""
