"""The jobs of GitHub Actions, their logs and their reruns. A job is a check run, and a commit has one workflow run."""

from starlette.requests import Request
from starlette.responses import FileResponse, RedirectResponse, Response
from starlette.routing import Route

from bot.demo.github.call import Call, Endpoints
from bot.demo.github.errors import ApiError, found
from bot.demo.github.shapes.checks import check_run_json, job_json
from bot.demo.github.site import Site
from bot.demo.github.state import CheckRunRecord, RepositoryRecord, now

endpoints = Endpoints("actions")


def _latest_jobs(repository: RepositoryRecord) -> list[CheckRunRecord]:
    return list({(job.head_sha, job.fields["name"]): job for job in repository.check_runs.values() if job.log}.values())


def _queue(site: Site, repository: RepositoryRecord, sha: str, name: str) -> CheckRunRecord:
    fields = {"name": name, "status": "queued", "conclusion": None, "started_at": now(), "completed_at": None}
    job = CheckRunRecord(
        repository, sha, fields | {"external_id": "", "details_url": site.origin.url}, id=site.next_id()
    )
    job.log = site.folder / f"{job.id}.log"
    repository.check_runs[job.id] = job
    return job


def finish_job(site: Site, repository: RepositoryRecord, ref: str, name: str, conclusion: str, log: str) -> None:
    sha = found(repository.git.resolve(ref))
    queued = (job for job in _latest_jobs(repository) if job.fields["status"] == "queued")
    job = next((job for job in queued if (job.head_sha, job.fields["name"]) == (sha, name)), None)
    job = job or _queue(site, repository, sha, name)
    job.fields |= {"status": "completed", "conclusion": conclusion, "completed_at": now()}
    if log:
        found(job.log).write_text(log)
    sender = site.add_user("github-actions[bot]", "none", "Bot")
    site.emit("check_run", "completed", repository, sender, {"check_run": check_run_json(site.app, job)})


def _job(call: Call) -> CheckRunRecord:
    job = call.repository.check_runs.get(call["id"])
    return found(job if job and job.log else None)


@endpoints("GET /actions/jobs/{id:int}")
def get_job(call: Call) -> Response:
    return call.reply(job_json(_job(call)))


@endpoints("GET /actions/jobs/{id:int}/logs")
def get_log(call: Call) -> Response:
    job = _job(call)
    if not found(job.log).exists():
        raise ApiError(404, "Not Found")
    return RedirectResponse(f"{call.site.origin.url}/_logs/{job.id}", 302)


@endpoints("POST /actions/runs/{id:int}/rerun-failed-jobs")
def rerun_failed_jobs(call: Call) -> Response:
    jobs = found([job for job in _latest_jobs(call.repository) if job.suite_id == call["id"]] or None)
    if any(job.fields["status"] != "completed" for job in jobs):
        raise ApiError(403, "This workflow is already running")
    for job in jobs:
        if job.fields["conclusion"] != "success":
            _queue(call.site, call.repository, job.head_sha, job.fields["name"])
    return call.reply({}, 201)


def log_routes(site: Site) -> list[Route]:
    """The routes to which the API redirects for a job's log. They need no token."""

    def download(request: Request) -> Response:
        log = site.folder / f"{request.path_params['id']}.log"
        return FileResponse(log, media_type="text/plain") if log.exists() else Response(status_code=404)

    return [Route("/_logs/{id:int}", download)]
