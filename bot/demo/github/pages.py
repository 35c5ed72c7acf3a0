"""Plain, read-only pages, so that the links of repositories, issues, pull requests and check runs lead somewhere."""

from jinja2 import Environment, PackageLoader
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route

from bot.demo.github.errors import ApiError, found
from bot.demo.github.site import Site
from bot.json_object import Json

_PATHS = ("/issues/{number:int}", "/pull/{number:int}", "/runs/{check:int}", "")
_HEADERS = {"Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'"}


def page_routes(site: Site) -> list[Route]:
    templates = Environment(loader=PackageLoader("bot.demo.github", ""), autoescape=True, trim_blocks=True)

    def show(request: Request) -> Response:
        with site.lock:
            try:
                subject = _subject(site, request.path_params)
            except ApiError as error:
                return PlainTextResponse(str(error), error.status)
            page = templates.get_template("page.html").render(api_url=site.origin.api_url, **subject)
        return HTMLResponse(page, headers=_HEADERS)

    return [Route("/", show), *(Route("/{owner}/{repo}" + path, show) for path in _PATHS)]


def _subject(site: Site, path: Json) -> Json:
    public = {name: each for name, each in site.repositories.items() if not each.private}
    if not path:
        return {"repositories": public.values()}
    repository = found(public.get(f"{path['owner']}/{path['repo']}".lower()))
    if "number" in path:
        return {"issue": found(repository.issues.get(path["number"]))}
    if "check" in path:
        return {"check": found(repository.check_runs.get(path["check"]))}
    return {"repositories": [repository]}
