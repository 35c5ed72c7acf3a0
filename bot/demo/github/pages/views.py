"""Repositories, issues, pull requests and checks in a browser. Whoever browses is the maintainer."""

from collections.abc import Callable
from functools import partial

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from unidiff.patch import PatchSet

from bot.demo.github.errors import ApiError, found
from bot.demo.github.pages.guide import STEPS, next_step
from bot.demo.github.pages.rendering import page
from bot.demo.github.site import Site
from bot.demo.github.state import CheckRunRecord, Issue, Pull, RepositoryRecord
from bot.demo.person import CallRefused, Person
from bot.server.dashboard.guard import is_from_another_site, read_form, redirect
from bot.server.dashboard.tickets import Tickets
from stages.toolkit.base.json_object import Json

View = Callable[[RepositoryRecord, Json], tuple[str, Json]]


class Pages:
    def __init__(self, site: Site) -> None:
        self._site = site
        self.model = "a script"
        self.campaigns: set[int] = set()  # the issues that the guide offers to start as one
        self.dashboard_url: str | None = None
        self.tickets: Tickets | None = None  # with these, the link to the dashboard signs the browser in

    def routes(self) -> list[Route]:
        views: dict[str, View] = {
            "": lambda repository, _: ("repositories.html", {"repositories": [repository]}),
            "/issues/{number:int}": partial(_thread, "conversation"),
            "/pull/{number:int}": partial(_thread, "conversation"),
            "/pull/{number:int}/files": partial(_thread, "files"),
            "/pull/{number:int}/checks": partial(_thread, "checks"),
            "/runs/{check:int}": _check,
            "/blob/{place:path}": _file,
        }
        return [
            Route("/", self._home),
            Route("/dashboard", self._to_dashboard),
            Route("/{owner}/{repo}/issues/{number:int}", self._act, methods=["POST"]),
            *(Route("/{owner}/{repo}" + path, partial(self._show, view)) for path, view in views.items()),
        ]

    def _page(self, template: str, status: int = 200, **values: object) -> Response:
        return page(template, status, model=self.model, has_dashboard=bool(self.dashboard_url), steps=STEPS, **values)

    def _home(self, _: Request) -> Response:
        with self._site.lock:
            public = [each for each in self._site.repositories.values() if not each.private]
            return self._page("repositories.html", repositories=public)

    def _show(self, view: View, request: Request) -> Response:
        path = request.path_params
        with self._site.lock:
            try:
                repository = self._site.repository(f"{path['owner']}/{path['repo']}")
                template, values = view(found(None if repository.private else repository), path)
            except ApiError as error:
                return self._page("refusal.html", error.status, cause=str(error))
            if issue := values.get("issue"):
                values["hint"] = next_step(issue, values["tab"], issue.number in self.campaigns)
            return self._page(template, repository=repository, **values)

    async def _to_dashboard(self, _: Request) -> Response:
        if self.dashboard_url is None:
            return self._page("refusal.html", 404, cause="No dashboard runs beside this stand-in.")
        return redirect(await self.tickets.link(f"{self.dashboard_url}/") if self.tickets else self.dashboard_url)

    async def _act(self, request: Request) -> Response:
        """Handle a form through the API, so that it is checked and announced like any other call."""
        if is_from_another_site(request):
            return self._page("refusal.html", 403, cause="That form came from another site.")
        path, form = request.path_params, await read_form(request)
        number, name = path["number"], f"{path['owner']}/{path['repo']}"
        try:
            async with Person(self._site.origin.api_url, name, "maintainer") as maintainer:
                anchor = await _carry_out(maintainer, number, form)
                return redirect((await maintainer.issue(number))["html_url"] + anchor)
        except CallRefused as refusal:
            return self._page("refusal.html", refusal.status, cause=str(refusal))


async def _carry_out(maintainer: Person, number: int, form: dict[str, str]) -> str:
    """Do what the form asks, and return the anchor on the page that shows the result."""
    if "labels" in form:
        await maintainer.label(number, *form["labels"].split())
    elif "merge" in form:
        await maintainer.merge(number)
    elif "button" in form:
        await maintainer.request("POST", f"/check-runs/{form['button']}")
    else:
        return f"#issuecomment-{(await maintainer.comment(number, form.get('body', '')))['id']}"
    return ""


def _thread(tab: str, repository: RepositoryRecord, path: Json) -> tuple[str, Json]:
    issue: Issue = found(repository.issues.get(path["number"]))
    checks = _latest_checks(issue.pull) if issue.pull else []
    values = {"issue": issue, "tab": tab, "checks": checks}
    values["notes"] = notes = [note | {"check": check} for check in checks for note in check.annotations]
    if tab != "conversation":
        pull = found(issue.pull)
        annotated = {note["path"] for note in notes}
        files = PatchSet(pull.git.diff(*pull.span)) if tab == "files" else PatchSet("")
        values["files"] = sorted(files, key=lambda file: (file.path not in annotated, file.path.startswith(".")))
    return f"{tab}.html", values


def _latest_checks(pull: Pull) -> list[CheckRunRecord]:
    checks = pull.issue.repository.check_runs.values()
    return list({check.fields["name"]: check for check in checks if check.head_sha == pull.head.sha}.values())


def _check(repository: RepositoryRecord, path: Json) -> tuple[str, Json]:
    return "check.html", {"check": found(repository.check_runs.get(path["check"]))}


def _file(repository: RepositoryRecord, path: Json) -> tuple[str, Json]:
    """Show a file. A branch's name may hold slashes, so the path is split at each in turn."""
    git, parts = repository.git, path["place"].split("/")
    for cut in range(1, len(parts)):
        commit, name = git.resolve("/".join(parts[:cut])), "/".join(parts[cut:])
        if commit and (entry := git.entry(commit, name)) and not entry.is_folder:
            return "file.html", {"name": name, "text": git.text("cat-file", "blob", entry.sha)}
    raise ApiError(404, "Not Found")
