"""The runs of the chaos benchmark: what the model answers, what the maintainer does, and what must exist only once."""

import asyncio
import re
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property

from bot.demo.github.state import RepositoryRecord
from bot.demo.model.turns import answer
from bot.demo.person import Person
from bot.demo.stories.moves import picks
from tests.support import calc

FILES = calc.FILES | {".github/arcus.toml": '[commands]\nsetup = "true"\n'}  # nothing to download
# In every twenty runs. The first few make a fair small sample.
KINDS = ["gated", "thorough", "quick", "story", *["quick"] * 13, "gated", "gated", "story"]
CALLS = {"quick": 5, "gated": 5, "story": 12, "thorough": 18}  # about; the mishaps are spread over them
LOOK_SECONDS = 0.25


@dataclass
class ChaosStory:
    kind: str
    repository: RepositoryRecord
    number: int
    maintainer: Person
    troubles: list[str] = field(default_factory=list)
    delivered: bool = False

    @property
    def issue(self):
        return self.repository.issues[self.number]

    @property
    def pulls(self):
        return [pull for pull in self.repository.pulls if pull.head.name.startswith(f"arcus/{self.number}-")]

    def script(self):
        """Each story adds a function of its own, so that no two conflict."""
        name = f"times{self.number}"
        task = calc.task(1, name)
        small = {"small": calc.small(files=task["files"])} if self.kind in ("quick", "gated") else {}
        code, path = f"def {name}(n):\n    return n * {self.number}\n", f"calc/{name}.py"
        findings = [
            calc.finding("suggestion", path=path, title="Swap them", replacement=f"    return {self.number} * n"),
            calc.finding("suggestion", path=path, title="Annotate the argument", start_line=1),
        ]
        turns = {
            "context_picker": [picks("calc/add.py")],
            "spec_writer": [calc.spec(title=f"Add {name}", **small)],
            "spec_reader": [answer(points=[])],
            "planner": [calc.plan(task)],
            "critic_*": calc.critique(),
            "test_planner": [calc.cases(1)],
            "test_designer": calc.designer(R1=(name, f"{name}(7), {7 * self.number}")),
            "tester": calc.tester(name, f"{name}(2), {2 * self.number}"),
            "builder": calc.builder(name, code),
            "spec_checker": [answer(notes=[])],
            "reviewer_*": calc.review(*findings),
        }
        return {f"{self.number}/*/{role}/*": replies for role, replies in turns.items()}

    async def play(self):
        """Act as a maintainer who does each thing once, and never repeats a command."""
        if self.kind == "thorough":
            await self.maintainer.comment(self.number, "/start mode=afk rigor=thorough")
        else:
            await self.maintainer.label(self.number, *([] if self.kind == "gated" else ["arcus:afk"]), "arcus:start")
        if self.kind == "gated":
            if not await self._until_labelled("arcus:waiting"):
                return
            await self.maintainer.comment(self.pulls[0].issue.number, "/approve")
        if await self._until_labelled("arcus:ready"):
            await self.maintainer.merge(self.pulls[0].issue.number, "squash")
            self.delivered = await self._until_labelled(None)

    async def _until_labelled(self, wanted):
        while True:
            own = {label.name for label in self.issue.labels} - {"arcus:start", "arcus:afk"}
            if own == ({wanted} if wanted else set()):
                return True
            if "arcus:blocked" in own:
                self.troubles.append(f"blocked: {self.said()[-1].body}")
                return False
            await asyncio.sleep(LOOK_SECONDS)

    def said(self):
        comments = [comment for issue in (self.issue, *(p.issue for p in self.pulls)) for comment in issue.comments]
        return sorted((comment for comment in comments if comment.user.type == "Bot"), key=lambda comment: comment.id)

    @cached_property
    def made(self):
        """All that Arcus made on GitHub, by kind, each named so that a second of the same has the same name."""
        git = self.repository.git
        commits = [commit for pull in self.pulls for commit in git.log(pull.head.sha, f"^{_fork_point(pull)}")]
        shas = {commit.sha for commit in commits}
        checks = [check for check in self.repository.check_runs.values() if check.head_sha in shas]
        return {
            "comments": [_marker(comment.body) for comment in self.said()]
            + [_marker(comment.body) for pull in self.pulls for comment in pull.review_comments],
            "pull_requests": ["its pull request" for _ in self.pulls],
            "branches": ["its branch" for name in git.branches() if name.startswith(f"arcus/{self.number}-")],
            "commits": [git.text("rev-parse", f"{commit.sha}^{{tree}}") for commit in commits]
            + [commit.message for commit in commits if "Task" in commit.message],
            "checks": [(check.head_sha, check.fields["name"], check.fields["external_id"]) for check in checks],
            "annotations": [(check.head_sha, note["title"]) for check in checks for note in check.annotations],
        }

    def faults(self):
        made = self.made
        twice = [f"{kind}: {name} made {n} times" for kind in made for name, n in Counter(made[kind]).items() if n > 1]
        if not self.delivered:
            return [*self.troubles, *twice, "it did not finish"]
        # A repeat under another marker, a word too many and one that is missing all show here.
        said = Counter(name.partition("-")[0] for name in made["comments"])
        expected = Counter(status=1, wait=2 if self.kind == "gated" else 1, finding=1, end=1)
        wrong = [] if said == expected else [f"it said {[comment.body for comment in self.said()]}"]
        ending = [] if "Delivered" in self.said()[-1].body else [f"it ended with {self.said()[-1].body!r}"]
        return [*twice, *wrong, *ending, *([] if made["annotations"] else ["it has no annotation"])]


def _fork_point(pull):
    return pull.git.merge_base(pull.base.sha, pull.head.sha)


def _marker(body):
    return re.search(r"<!-- arcus:(\S+) -->$", body)[1]
