"""A GitHub user, through whom the demo and the tests act on a repository and read it."""

import base64
from typing import Any, Self
from urllib.parse import quote

import httpx

from bot.demo.github.webhooks import NO_AUTHORITIES
from stages.toolkit.base.json_object import Json


class CallRefused(Exception):
    def __init__(self, response: httpx.Response) -> None:
        super().__init__(f"{response.request.method} {response.url.path}: {response.status_code} {response.text}")
        self.status = response.status_code


class Person:
    """Use it in `async with`, or call `aclose`. A call that GitHub refuses raises `Refused`."""

    def __init__(self, api_url: str, repo: str, token: str) -> None:
        self._repository_url = f"{api_url}/repos/{repo}"
        self._client = httpx.AsyncClient(
            headers={"Authorization": f"Bearer {token}"}, timeout=30, trust_env=False, verify=NO_AUTHORITIES
        )

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    async def aclose(self) -> None:
        await self._client.aclose()

    async def request(self, method: str, path: str, **options: Any) -> httpx.Response:
        """Make any call, by its path under the repository."""
        response = await self._client.request(method, self._repository_url + path, **options)
        if response.is_error:
            raise CallRefused(response)
        return response

    async def _one(self, method: str, path: str, /, **fields: object) -> Json:
        return dict((await self.request(method, path, json=fields or None)).json())

    async def _all(self, path: str, key: str | None = None, **query: str) -> list[Json]:
        items: list[Json] = []
        page = 1
        while True:
            response = await self.request("GET", path, params={**query, "per_page": 100, "page": page})
            items += response.json()[key] if key else response.json()
            if "next" not in response.links:
                return items
            page += 1

    async def open_issue(self, title: str, body: str = "", labels: list[str] | None = None) -> Json:
        return await self._one("POST", "/issues", title=title, body=body, labels=labels or [])

    async def issue(self, number: int) -> Json:
        return await self._one("GET", f"/issues/{number}")

    async def close(self, number: int) -> Json:
        """Close an issue or a pull request."""
        return await self._one("PATCH", f"/issues/{number}", state="closed")

    async def sub_issues(self, number: int) -> list[Json]:
        return await self._all(f"/issues/{number}/sub_issues")

    async def add_sub_issue(self, parent: int, child: int) -> None:
        await self._one("POST", f"/issues/{parent}/sub_issues", sub_issue_id=(await self.issue(child))["id"])

    async def blocked_by(self, number: int) -> list[Json]:
        return await self._all(f"/issues/{number}/dependencies/blocked_by")

    async def add_blocker(self, number: int, blocker: int) -> None:
        await self._one("POST", f"/issues/{number}/dependencies/blocked_by", issue_id=(await self.issue(blocker))["id"])

    async def label(self, number: int, *names: str) -> None:
        await self.request("POST", f"/issues/{number}/labels", json={"labels": names})

    async def unlabel(self, number: int, name: str) -> None:
        await self.request("DELETE", f"/issues/{number}/labels/{quote(name, safe='')}")

    async def labels(self, number: int) -> list[str]:
        return [label["name"] for label in await self._all(f"/issues/{number}/labels")]

    async def comment(self, number: int, body: str) -> Json:
        return await self._one("POST", f"/issues/{number}/comments", body=body)

    async def comments(self, number: int) -> list[Json]:
        return await self._all(f"/issues/{number}/comments")

    async def reactions(self, comment_id: int) -> list[str]:
        return [reaction["content"] for reaction in await self._all(f"/issues/comments/{comment_id}/reactions")]

    async def open_pull(self, head: str, title: str, body: str = "", base: str = "main", draft: bool = False) -> Json:
        return await self._one("POST", "/pulls", head=head, base=base, title=title, body=body, draft=draft)

    async def pulls(self, state: str = "open") -> list[Json]:
        """The pull requests, newest first."""
        return await self._all("/pulls", state=state)

    async def pull(self, number: int) -> Json:
        return await self._one("GET", f"/pulls/{number}")

    async def commits(self, number: int) -> list[Json]:
        """A pull request's commits, oldest first."""
        return await self._all(f"/pulls/{number}/commits")

    async def review(self, number: int, event: str, body: str = "", comments: list[Json] | None = None) -> Json:
        return await self._one("POST", f"/pulls/{number}/reviews", event=event, body=body, comments=comments or [])

    async def comment_on_line(self, number: int, path: str, line: int, body: str) -> Json:
        """Opens a review thread."""
        head = (await self.pull(number))["head"]["sha"]
        return await self._one("POST", f"/pulls/{number}/comments", commit_id=head, path=path, line=line, body=body)

    async def reply_in_thread(self, number: int, comment_id: int, body: str) -> Json:
        return await self._one("POST", f"/pulls/{number}/comments/{comment_id}/replies", body=body)

    async def review_comments(self, number: int) -> list[Json]:
        return await self._all(f"/pulls/{number}/comments")

    async def merge(self, number: int, method: str = "merge") -> Json:
        return await self._one("PUT", f"/pulls/{number}/merge", merge_method=method)

    async def checks(self, ref: str) -> dict[str, Json]:
        """The latest check run of each name."""
        return {check["name"]: check for check in await self._all(f"/commits/{quote(ref)}/check-runs", "check_runs")}

    async def annotations(self, check_id: int) -> list[Json]:
        return await self._all(f"/check-runs/{check_id}/annotations")

    async def click(self, check_id: int, identifier: str) -> None:
        await self.request("POST", f"/check-runs/{check_id}/actions/{quote(identifier, safe='')}")

    async def file(self, ref: str, path: str) -> str:
        raw = {"Accept": "application/vnd.github.raw+json"}
        return (await self.request("GET", f"/contents/{quote(path)}", params={"ref": ref}, headers=raw)).text

    async def refs(self, prefix: str = "") -> dict[str, str]:
        """Full names and their commits, for a prefix such as `heads/`."""
        refs = await self._all(f"/git/matching-refs/{quote(prefix.removeprefix('refs/'))}")
        return {ref["ref"]: ref["object"]["sha"] for ref in refs}

    async def create_ref(self, ref: str, start: str = "HEAD") -> Json:
        """`ref` is a full name, such as `refs/heads/topic`. `start` is a branch or a commit."""
        commit = await self._one("GET", f"/commits/{quote(start)}")
        return await self._one("POST", "/git/refs", ref=ref, sha=commit["sha"])

    async def delete_branch(self, name: str) -> None:
        await self.request("DELETE", f"/git/refs/heads/{quote(name)}")

    async def commit_file(self, branch: str, path: str, content: str | bytes, message: str = "Edit a file") -> str:
        """Adds or replaces the file, and returns the new commit."""
        url = f"/contents/{quote(path)}"
        existing = await self._client.get(self._repository_url + url, params={"ref": branch})
        replaced = {"sha": existing.json()["sha"]} if existing.is_success else {}
        encoded = base64.b64encode(content.encode() if isinstance(content, str) else content).decode()
        answer = await self._one("PUT", url, branch=branch, message=message, content=encoded, **replaced)
        return str(answer["commit"]["sha"])
