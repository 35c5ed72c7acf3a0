"""Downloads and uploads LFS files with the batch API, at the remote's own address. No `.lfsconfig` is read."""

import asyncio
import shutil
import tempfile
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Literal, Protocol

import httpx
from pydantic import BaseModel, ValidationError

from stages.toolkit.base import files
from stages.toolkit.git.lfs.pointer import Pointer
from stages.toolkit.git.lfs.store import LfsStore
from stages.toolkit.git.process import GitError, git, in_thread
from stages.toolkit.git.remote import PushRefused, Remote

BATCH_SIZE = 100
PARALLEL_DOWNLOADS = 8
TEMPORARY_STATUSES = (408, 429, 500, 502, 503, 504)
JSON = "application/vnd.git-lfs+json"


class LfsRefused(Exception):
    """The server refused, and trying again would not help."""


class _Server(Protocol):
    async def download(self, targets: Mapping[Pointer, Path]) -> dict[Pointer, str]:
        """Download each file to its path. Returns the reason for each that did not come."""

    async def upload(self, pointer: Pointer, source: Path) -> None: ...


async def download(store: LfsStore, remote: Remote, pointers: Sequence[Pointer], scratch: Path) -> dict[Pointer, str]:
    """Download files into the store. Returns the reason for each that failed; a temporary failure raises GitError."""
    reasons: dict[Pointer, str] = {}
    async with _connect(remote) as server:
        for start in range(0, len(pointers), BATCH_SIZE):
            with tempfile.TemporaryDirectory(dir=scratch) as folder:
                targets = {pointer: Path(folder, pointer.name) for pointer in pointers[start : start + BATCH_SIZE]}
                try:
                    reasons |= await server.download(targets)
                except LfsRefused as refusal:
                    return reasons | dict.fromkeys(pointers[start:], str(refusal))
                reasons |= await _keep(store, {p: path for p, path in targets.items() if p not in reasons})
    return reasons


async def _keep(store: LfsStore, arrived: Mapping[Pointer, Path]) -> dict[Pointer, str]:
    """Store the files that match their pointers. Returns the reason for each of the others."""
    whole = await in_thread(lambda: {pointer: path for pointer, path in arrived.items() if Pointer.to(path) == pointer})
    await in_thread(lambda: store.add(whole))
    return dict.fromkeys(arrived.keys() - whole.keys(), "Its content does not match its pointer.")


async def upload(store: LfsStore, remote: Remote, blobs: Mapping[Pointer, str]) -> None:
    async def send(pointer: Pointer, blob: str) -> None:
        with tempfile.NamedTemporaryFile() as file:
            await in_thread(lambda: store.export(blob, Path(file.name)))
            await server.upload(pointer, Path(file.name))
        store.record(pointer, blob, unsent=False)

    async with _connect(remote) as server:
        try:
            for pointer, blob in blobs.items():
                await send(pointer, blob)
        except LfsRefused as refusal:
            raise PushRefused(f"Git LFS did not take a new file. {refusal}", behind=False) from None


@asynccontextmanager
async def _connect(remote: Remote) -> AsyncIterator[_Server]:
    if remote.is_local:
        root = Path(remote.url)
        git_dir = root / ".git" if (root / ".git").exists() else root
        found = await in_thread(lambda: git(git_dir, "rev-parse", "--git-common-dir", cwd=root))
        yield _LocalFolder(root / found.text / "lfs" / "objects")
        return
    try:
        async with httpx.AsyncClient(timeout=120, follow_redirects=True, proxy=remote.proxy) as http:
            yield _HttpServer(http, remote)
    except (httpx.HTTPError, httpx.InvalidURL, ValidationError) as error:
        # Not its text, which may quote a signed address.
        raise GitError(f"Git LFS gave no usable answer ({type(error).__name__}).") from None


class _LocalFolder:
    """The folder in which `git lfs` keeps a checkout's files, used in place of a server."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def _path(self, pointer: Pointer) -> Path:
        return self._folder / pointer.oid[:2] / pointer.oid[2:4] / pointer.oid

    async def download(self, targets: Mapping[Pointer, Path]) -> dict[Pointer, str]:
        absent = {pointer for pointer in targets if not self._path(pointer).is_file()}
        for pointer in targets.keys() - absent:
            targets[pointer].symlink_to(self._path(pointer))
        return dict.fromkeys(absent, "It is not in this checkout. Run `git lfs fetch origin HEAD` and the base's name.")

    async def upload(self, pointer: Pointer, source: Path) -> None:
        target = self._path(pointer)
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_suffix(".part")
        files.remove(draft)
        await in_thread(lambda: shutil.copyfile(source, draft).replace(target))


class _Action(BaseModel):
    href: str
    header: dict[str, str] = {}


class _Error(BaseModel):
    message: str = ""


class _Object(BaseModel):
    oid: str
    authenticated: bool = False
    actions: dict[str, _Action] = {}
    error: _Error | None = None


class _Batch(BaseModel):
    objects: list[_Object]


class _HttpServer:
    def __init__(self, http: httpx.AsyncClient, remote: Remote) -> None:
        self._http, self._remote = http, remote
        self._download_slots = asyncio.Semaphore(PARALLEL_DOWNLOADS)

    async def download(self, targets: Mapping[Pointer, Path]) -> dict[Pointer, str]:
        offers = await self._batch("download", list(targets))
        fetches = (self._download(pointer, offers.get(pointer.oid), path) for pointer, path in targets.items())
        results = dict(zip(targets, await asyncio.gather(*fetches, return_exceptions=True), strict=True))
        for error in results.values():
            if error and not isinstance(error, LfsRefused):
                raise error
        return {pointer: str(error) for pointer, error in results.items() if error}

    async def _download(self, pointer: Pointer, offer: _Object | None, target: Path) -> None:
        if not offer or "download" not in offer.actions:
            raise LfsRefused(f"Git LFS does not have it. {_error_of(offer)}")
        url, headers = self._address(offer, "download")
        async with self._download_slots, self._http.stream("GET", url, headers=headers) as response:
            await _check(response)
            with target.open("wb") as file:
                async for chunk in response.aiter_bytes():
                    file.write(chunk)
                    if file.tell() > pointer.size:
                        return

    async def upload(self, pointer: Pointer, source: Path) -> None:
        async def chunks() -> AsyncIterator[bytes]:
            with source.open("rb") as file:
                while chunk := file.read(1 << 20):
                    yield chunk

        offer = (await self._batch("upload", [pointer])).get(pointer.oid)
        if not offer or offer.error:
            raise LfsRefused(_error_of(offer) or "It did not say why.")
        if "upload" in offer.actions:  # Otherwise the server has it.
            url, headers = self._address(offer, "upload")
            headers.update({"Content-Type": "application/octet-stream", "Content-Length": str(pointer.size)})
            await _check(await self._http.put(url, headers=headers, content=chunks()))
        if "verify" in offer.actions:
            await self._post(*self._address(offer, "verify"), pointer._asdict())

    async def _batch(self, operation: Literal["download", "upload"], pointers: list[Pointer]) -> dict[str, _Object]:
        url = f"{self._remote.url.removesuffix('.git')}.git/info/lfs/objects/batch"
        asked = {"operation": operation, "transfers": ["basic"], "objects": [each._asdict() for each in pointers]}
        answer = _Batch.model_validate_json(await self._post(url, httpx.Headers(self._remote.headers()), asked))
        return {found.oid: found for found in answer.objects}

    async def _post(self, url: str, headers: httpx.Headers, body: object) -> bytes:
        headers.update({"Accept": JSON, "Content-Type": JSON})
        response = await self._http.post(url, headers=headers, json=body)
        await _check(response)
        return response.content

    def _address(self, offer: _Object, name: str) -> tuple[str, httpx.Headers]:
        """Return an action's URL and headers. Only the repository's own host gets the token, even on a redirect."""
        action = offer.actions[name]
        there, here = httpx.URL(action.href), httpx.URL(self._remote.url)
        needs_token = not offer.authenticated and (there.scheme, there.netloc) == (here.scheme, here.netloc)
        headers = httpx.Headers(self._remote.headers() if needs_token else {})
        headers.update(action.header)
        return action.href, headers


def _error_of(offer: _Object | None) -> str:
    return offer.error.message[:300] if offer and offer.error else ""


async def _check(response: httpx.Response) -> None:
    status = response.status_code
    if response.is_success:
        return
    said = f"Git LFS answered {status}: {(await response.aread())[:300].decode(errors='replace')}"
    if status in TEMPORARY_STATUSES:
        raise GitError(said)
    raise LfsRefused(said)
