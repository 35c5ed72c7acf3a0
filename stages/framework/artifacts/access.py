"""Typed access to a run's artifacts."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from pydantic import BaseModel

from stages.framework.artifacts.acceptance import ACCEPTANCE, BLIND_TESTS, Acceptance, BlindTests
from stages.framework.artifacts.brief import BRIEF, BRIEF_MD, DESIGN, PRP, Brief
from stages.framework.artifacts.campaign import CAMPAIGN, CAMPAIGN_MD, INTEGRATION, Campaign, Integration
from stages.framework.artifacts.critique import CRITIQUE, Critique
from stages.framework.artifacts.images import LEGEND, STORY_IMAGES
from stages.framework.artifacts.markdown_sections import Section, UnreadableArtifact
from stages.framework.artifacts.north_star import NORTH_STAR, read_star_questions
from stages.framework.artifacts.plan import PLAN, Plan, Task
from stages.framework.artifacts.proof import PROOF, Proof
from stages.framework.artifacts.questions import Question
from stages.framework.artifacts.recipe import RECIPE, SearchResult
from stages.framework.artifacts.review import REVIEW, REVIEW_MD, Review
from stages.framework.artifacts.screenshots import GALLERY, Gallery
from stages.framework.artifacts.spec import SPEC, Spec
from stages.framework.artifacts.test_plan import TEST_PLAN, CasePlan
from stages.framework.engine.properties import route_named
from stages.toolkit.config.load import parse_config
from stages.toolkit.config.schema import RepoConfig
from stages.toolkit.project.results import RED, SuiteResult

STORY = "story.md"
CONFIG = "arcus.toml"
CONTEXT_PACK = "context-pack.md"
CONTEXT_SYNC = "context-sync.md"
DESCRIPTION = "PR_DESCRIPTION.md"
REQUESTS = "requests.json"
REPRODUCTION = "reproduction.json"
SPEC_REVIEW = "spec-review.md"
SURVEY = "survey.json"

MAX_STORY_BYTES = 200_000


class BaseSurvey(BaseModel):
    """What `scaffold` found on the base."""

    test_command: str | None = None
    tests: int = 0
    skipped: int = 0
    failing: list[str] = []
    unloaded: list[str] = []  # the test files that do not load
    suite_seconds: float = 0
    rivals: list[int] = []  # open pull requests that say they fix the issue

    def newly_red(self, suite: SuiteResult) -> list[str]:
        """The tests that fail and the files that do not load, where the base's did not."""
        red = [test.id for test in suite.tests if test.status in RED] + [error.path for error in suite.load_errors]
        excused = {*self.failing, *self.unloaded}
        return [name for name in red if name not in excused]


class ChangeRequest(BaseModel):
    """Something that a person asked for, by `/revise` or `/answer`."""

    by: str
    text: str


class ChangeRequests(BaseModel):
    """`requests.json`: what people have asked for since the run started."""

    made: list[ChangeRequest] = []


class Reproduction(BaseModel):
    """`reproduction.json`: the test that shows a bug."""

    test: str | None = None  # None: could not reproduce
    message: str  # the failure, or what was tried
    before: str = ""  # the trees without and with the test
    after: str = ""


@dataclass(frozen=True)
class Artifacts:
    """A run's artifacts by name. Properties parse them, and each `with_…` method returns new texts to store."""

    texts: Mapping[str, str]

    def __contains__(self, name: str) -> bool:
        return name in self.texts

    def text(self, name: str) -> str:
        return self.texts.get(name, "")

    def documents(self, *names: str) -> dict[str, str]:
        return {name: self.text(name) for name in names}

    def amended(self, texts: Mapping[str, str]) -> "Artifacts":
        """Return a copy with these artifacts added or replaced."""
        return Artifacts({**self.texts, **texts})

    @cached_property
    def config(self) -> RepoConfig:
        """The repository's configuration, with the set-up agent's recipe if there is one."""
        config = parse_config(self.text(CONFIG), already_accepted=True)
        return self.setup.recipe.added_to(config) if self.setup.recipe else config

    @cached_property
    def setup(self) -> SearchResult:
        return SearchResult.model_validate_json(self.text(RECIPE) or "{}")

    @cached_property
    def spec(self) -> Spec:
        return Spec.parse(self.texts[SPEC])

    @cached_property
    def plan(self) -> Plan:
        return Plan.parse(self.text(PLAN))

    @cached_property
    def cases(self) -> CasePlan:
        return CasePlan.parse(self.text(TEST_PLAN))

    @cached_property
    def proof(self) -> Proof:
        return Proof.model_validate_json(self.text(PROOF) or "{}")

    @cached_property
    def review(self) -> Review:
        return Review.model_validate_json(self.text(REVIEW) or "{}")

    @cached_property
    def brief(self) -> Brief:
        return Brief.model_validate_json(self.text(BRIEF) or "{}")

    @cached_property
    def campaign(self) -> Campaign:
        return Campaign.model_validate_json(self.text(CAMPAIGN) or "{}")

    @cached_property
    def integration(self) -> Integration:
        return Integration.model_validate_json(self.text(INTEGRATION) or "{}")

    @property
    def intent(self) -> str:
        """What a change is judged against: its spec, or under `/review` the pull request's description."""
        return self.text(SPEC) or self.text(STORY)

    @property
    def summary(self) -> str:
        return (self.spec if SPEC in self else self.brief).summary

    @property
    def scenarios(self) -> dict[str, str]:
        """What the children must cover, by id: a campaign's scenarios, or a compound story's requirements."""
        listed = self.spec.requirements if SPEC in self else self.brief.scenarios
        return {each.id: each.text for each in listed}

    @cached_property
    def critique(self) -> Critique:
        return Critique.model_validate_json(self.text(CRITIQUE) or "{}")

    @cached_property
    def star_questions(self) -> dict[int, str]:
        return read_star_questions(self.text(NORTH_STAR))

    @cached_property
    def blind(self) -> BlindTests:
        return BlindTests.model_validate_json(self.text(BLIND_TESTS) or "{}")

    @cached_property
    def acceptance(self) -> Acceptance:
        return Acceptance.model_validate_json(self.text(ACCEPTANCE) or "{}")

    @cached_property
    def gallery(self) -> Gallery:
        return Gallery.model_validate_json(self.text(GALLERY) or "{}")

    @property
    def story_images(self) -> dict[str, str]:
        """The story's images and their legend."""
        return {name: text for name, text in self.texts.items() if name.startswith(STORY_IMAGES) or name == LEGEND}

    @cached_property
    def survey(self) -> BaseSurvey:
        return BaseSurvey.model_validate_json(self.text(SURVEY) or "{}")

    @cached_property
    def requests(self) -> list[ChangeRequest]:
        return ChangeRequests.model_validate_json(self.text(REQUESTS) or "{}").made

    @cached_property
    def reproduction(self) -> Reproduction | None:
        return Reproduction.model_validate_json(self.texts[REPRODUCTION]) if self.text(REPRODUCTION) else None

    @property
    def questions(self) -> dict[int, Question]:
        """The questions of the spec and the plan, or of a campaign's brief, numbered from 1."""
        if SPEC in self:
            return dict(enumerate(self.spec.questions + self.plan.questions, 1))
        return dict(enumerate(self.brief.questions, 1))

    @property
    def open_questions(self) -> dict[int, Question]:
        return {number: question for number, question in self.questions.items() if not question.answer}

    @property
    def recommended_answers(self) -> dict[int, str]:
        return {number: question.recommendation for number, question in self.open_questions.items()}

    def with_request(self, by: str, text: str) -> dict[str, str]:
        return {
            REQUESTS: ChangeRequests(made=[*self.requests, ChangeRequest(by=by, text=text)]).model_dump_json(indent=1)
        }

    def with_plan(self, plan: Plan) -> dict[str, str]:
        return {PLAN: plan.render(first_question=len(self.spec.questions) + 1)}

    def with_tasks(self, tasks: list[Task]) -> dict[str, str]:
        return self.with_plan(self.plan.model_copy(update={"tasks": tasks}))

    def with_answers(self, answers: Mapping[int, str], *, agreed: bool = False) -> dict[str, str]:
        """Return the documents with these answers filled in. `agreed` also ends the spec's draft status."""
        copy = Artifacts(self.texts)  # parsed again, so that the cached models stay as they are
        for number, question in copy.questions.items():
            question.answer = answers.get(number, question.answer)
        if SPEC not in self:
            return copy.brief.artifacts()
        if agreed:
            copy.spec.status = "agreed"
        documents = {SPEC: copy.spec.render()}
        if answers and PLAN in self:
            documents |= self.with_plan(copy.plan)
        return documents

    def publishable(self) -> dict[str, str]:
        """Return the artifacts that may be copied to the forge: all but the blind tests."""
        return {name: text for name, text in self.texts.items() if name != BLIND_TESTS}

    def spec_files(self, route: str) -> dict[str, str]:
        """Return the files for the branch's spec folder. On a quick route, one file holds them all."""
        if route_named(route).quick:
            parts = [self.texts[name] for name in (SPEC, PLAN, TEST_PLAN) if name in self]
            return {SPEC: "\n".join(parts)} if parts else {}
        own = (BRIEF_MD, DESIGN, PRP, CAMPAIGN_MD) if route_named(route).is_campaign else (PLAN, TEST_PLAN, REVIEW_MD)
        return {name: self.texts[name] for name in (STORY, SPEC, *own) if name in self}

    @staticmethod
    def split_spec_file(route: str, name: str, text: str) -> dict[str, str]:
        """Return the artifacts in one file of the spec folder, padded so that lines keep their numbers."""
        if not route_named(route).quick:
            return {name: text}
        _, parts = Section.of(text).split(1)
        if len(parts) != 3:
            raise UnreadableArtifact(1, "expected three `#` headings: the spec's, `# Plan` and `# Test plan`")
        texts = ["\n" * (part.line - 1) + "\n".join([f"# {part.title}", *part.lines]) for part in parts]
        return dict(zip((SPEC, PLAN, TEST_PLAN), texts, strict=True))
