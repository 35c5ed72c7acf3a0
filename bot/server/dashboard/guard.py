"""Lets only the operator through. It wraps the router, so a new page is protected automatically."""

from dataclasses import dataclass
from urllib.parse import parse_qsl

from starlette.requests import ClientDisconnect, Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from bot.server.dashboard.rendering import HEADERS, error_page, page, without_redis
from bot.server.dashboard.tickets import LINK_PARAMETER, SECONDS, Tickets
from bot.store.errors import StoreError


@dataclass(frozen=True)
class Guard:
    app: ASGIApp
    tickets: Tickets
    public_url: str | None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            answer = await self._own_answer(Request(scope, receive))
        except StoreError:
            answer = without_redis()
        except ClientDisconnect:  # while its form was being read
            return
        await (answer or self.app)(scope, receive, send)

    @property
    def _cookie(self) -> str:
        """The session cookie's name. Cookies ignore the port, so two servers on one machine need different names."""
        return f"arcus-{self.tickets.digest('cookie')[:8]}"

    async def _own_answer(self, request: Request) -> Response | None:
        """The guard's own response, such as the sign-in page, or None to let the request through."""
        scheme, _, credential = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer" and self.tickets.is_token(credential):
            return None
        if request.method == "POST" and is_from_another_site(request):
            return error_page(403, "That form came from another site", "Nothing has changed.")
        session, link = request.cookies.get(self._cookie, ""), request.query_params.get(LINK_PARAMETER)
        if await self.tickets.is_valid("session", session):
            if (request.method, request.scope["path"]) == ("POST", "/sign-out"):
                await self.tickets.use_up("session", session)
                return redirect("/")
            if link is None:
                return None
            await self.tickets.use_up("link", link)
            return _redirect_to_same_page(request)
        if request.method == "POST" and (token := (await read_form(request)).get("token")):
            if self.tickets.is_token(token):
                return await self._sign_in(request)
            return _sign_in_page("That is not the operator's token.")
        if request.method == "GET" and link is not None:
            if await self.tickets.use_up("link", link):
                return await self._sign_in(request)
            return _sign_in_page("That link has been used, has expired or was not made here.")
        return _sign_in_page()

    async def _sign_in(self, request: Request) -> Response:
        response = _redirect_to_same_page(request)
        response.set_cookie(
            self._cookie,
            await self.tickets.issue("session"),
            max_age=SECONDS["session"],
            httponly=True,
            samesite="lax",  # and not strict, or it would be missing on the way back from GitHub
            secure=(browser_origin(request).startswith("https:") or self.public_url == f"https://{request.url.netloc}"),
        )
        return response


def is_from_another_site(request: Request) -> bool:
    """Whether another site sent the request. SameSite is not enough: it takes all ports of a host for one site."""
    return request.headers.get("sec-fetch-site", "none") not in ("same-origin", "none")


def browser_origin(request: Request) -> str:
    scheme = "https" if request.headers.get("x-forwarded-proto", "").startswith("https") else "http"
    return f"{scheme}://{request.url.netloc}"


async def read_form(request: Request) -> dict[str, str]:
    return dict(parse_qsl((await request.body()).decode(errors="replace")))


def redirect(url: str, status: int = 303) -> Response:
    return RedirectResponse(url, status, HEADERS)


def _redirect_to_same_page(request: Request) -> Response:
    """Redirect to the same page without the link's ticket. One leading slash keeps it on this site."""
    query = request.url.remove_query_params(LINK_PARAMETER).query
    return redirect("/" + request.scope["raw_path"].decode("latin-1").lstrip("/\\") + (f"?{query}" if query else ""))


def _sign_in_page(problem: str = "") -> Response:
    return page("sign_in.html", 401, {"WWW-Authenticate": "Bearer"}, problem=problem)
