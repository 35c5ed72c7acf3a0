"""The first stage of every run: reads the configuration, chooses the branch, and sees that the base's tests run."""

import asyncio

from stages.framework.artifacts.access import CONFIG
from stages.framework.artifacts.north_star import FORM, MAX_CHARACTERS, NORTH_STAR, read_star_questions
from stages.framework.engine.checkpoint import Branch, Options
from stages.framework.engine.outcome import Outcome
from stages.framework.runtime.agent_calls import side_by_side
from stages.framework.runtime.context import StepContext
from stages.framework.runtime.stops import blocked
from stages.planning.survey import kept_recipe, survey_base
from stages.toolkit.base.untrusted import code
from stages.toolkit.config.load import InvalidConfig, parse_config, read_config_text, with_real_spec_dir
from stages.toolkit.config.schema import CONFIG_PATH, RepoConfig


async def run(context: StepContext) -> Outcome:
    default_head = await context.forge.fetch_branch(context.forge.default_branch)
    if default_head is None or not await context.repository.files(default_head):
        raise blocked("The repository is empty. Push its first files to its default branch.")
    try:
        text = await read_config_text(context.repository, default_head)
        config = await with_real_spec_dir(context.repository, default_head, parse_config(text))
    except InvalidConfig as error:
        raise blocked("The configuration on the default branch is invalid.", str(error)) from None

    options = _options(context, config)
    branch = await (_adopt(context) if context.run.on_pull_request else _new_branch(context, config, default_head))
    artifacts = {CONFIG: text}
    if north_star := await _north_star(context, default_head, options):
        artifacts[NORTH_STAR] = north_star
    on_base = context.after(Outcome(artifacts=artifacts, branch=branch))
    if context.route.builds:
        budget_usd = context.run.requested.budget_usd or options.budget_usd
        survey = asyncio.ensure_future(survey_base(on_base, default_head, budget_usd))
        await side_by_side([survey, context.agent.warm()])
        artifacts |= survey.result()
    elif context.route.is_review:
        artifacts |= await kept_recipe(on_base)
    return Outcome(artifacts=artifacts, options=options, branch=branch)


def _options(context: StepContext, config: RepoConfig) -> Options:
    run = context.run
    rigor = run.requested.rigor or config.rigor or Options().rigor
    # Whoever starts the run can add it, and cannot take it away.
    critical = config.north_star_critical or bool(run.requested.north_star_critical)
    if critical and not context.manifest.reaches(rigor, "full"):
        raise blocked(
            f"`north_star_critical` cannot go with `rigor={rigor}`. Cancel, and start again at `full` or above."
        )
    return Options(
        mode=run.requested.mode or config.mode,
        rigor=rigor,
        north_star_critical=critical,
        stop_after=None if config.stop_after is None else list(config.stop_after),
        budget_usd=min(config.budget_usd, context.budget_cap_usd),
        spec_folder=f"{config.spec_dir}/{run.name}" if config.spec_dir and context.route.builds else "",
    )


async def _north_star(context: StepContext, default_head: str, options: Options) -> str:
    names = [path for path in await context.repository.files(default_head) if path.lower() == NORTH_STAR.lower()]
    text = await context.repository.read_text(default_head, names[0]) or "" if names else ""
    text = context.artifacts.text(NORTH_STAR) or text  # a child is given its campaign's
    if len(text) > MAX_CHARACTERS:
        raise blocked(f"`{NORTH_STAR}` is longer than {MAX_CHARACTERS:,} characters. Shorten it on the default branch.")
    if "\0" in text:
        raise blocked(f"`{NORTH_STAR}` is not UTF-8 text. Save it as UTF-8 on the default branch.")
    judged = context.route.builds or context.route.is_review
    if options.north_star_critical and judged and not read_star_questions(text):
        fault = f"`{NORTH_STAR}` has no numbered questions" if names else f"there is no `{NORTH_STAR}`"
        raise blocked(f"`north_star_critical` is set, and on the default branch {fault}. The form is:", FORM)
    return text


async def _new_branch(context: StepContext, config: RepoConfig, default_head: str) -> Branch:
    base = context.run.requested.base or config.base or context.forge.default_branch
    head = default_head if base == context.forge.default_branch else await context.forge.fetch_branch(base)
    if head is None:
        raise blocked(
            f"The base is {code(base)}, and there is no such branch. Create it, or set `base` in `{CONFIG_PATH}`."
        )
    return Branch(base=base, base_commit=head, head=head)


async def _adopt(context: StepContext) -> Branch:
    pull = await context.forge.fetch_pull_request(context.run.number)
    writes = not context.route.is_review
    if writes and pull.from_fork:
        raise blocked(
            "This pull request's branch is in a fork, where I cannot push. Cancel, then use `/review` instead."
        )
    if writes and pull.branch == context.forge.default_branch:
        raise blocked("This pull request's branch is the default branch, to which I never push. Use another branch.")
    base_head = await context.forge.fetch_branch(pull.base)
    fork_point = base_head and await context.repository.merge_base(base_head, pull.head)
    if not fork_point:
        raise blocked(f"This pull request has no history in common with {code(pull.base)}. Rebase it on that branch.")
    return Branch(
        base=pull.base, base_commit=fork_point, head=pull.head, name=pull.branch, pushed=pull.head, writable=writes
    )
