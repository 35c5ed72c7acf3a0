"""The JSON of check runs."""

from bot.demo.github.auth import App
from bot.demo.github.shapes.accounts import app_json
from bot.demo.github.state import CheckRunRecord, PullBranch
from stages.toolkit.base.json_object import Json

_ACTIONS = {"id": 15368, "slug": "github-actions", "name": "GitHub Actions"}


def _branch_json(branch: PullBranch) -> Json:
    repository = branch.repository
    repo = {"id": repository.id, "url": repository.api_url, "name": repository.name}
    return {"ref": branch.name, "sha": branch.sha, "repo": repo}


def check_run_json(app: App, check: CheckRunRecord) -> Json:
    repository = check.repository
    url = f"{repository.api_url}/check-runs/{check.id}"
    pulls = [
        {
            "id": pull.id,
            "number": pull.issue.number,
            "url": pull.api_url,
            "head": _branch_json(pull.head),
            "base": _branch_json(pull.base),
        }
        for pull in repository.pulls
        if pull.head.sha == check.head_sha and pull.head.repository is repository and pull.issue.state == "open"
    ]
    return check.fields | {
        "id": check.id,
        "node_id": check.node_id,
        "head_sha": check.head_sha,
        "url": url,
        "html_url": f"{repository.html_url}/runs/{check.id}",
        "app": app_json(app) | (_ACTIONS if check.log else {}),
        "check_suite": {"id": check.suite_id, "head_sha": check.head_sha, "pull_requests": pulls},
        "pull_requests": pulls,
        "output": {
            **{name: check.output.get(name) for name in ("title", "summary", "text")},
            "annotations_count": len(check.annotations),
            "annotations_url": f"{url}/annotations",
        },
    }


def job_json(job: CheckRunRecord) -> Json:
    repository = job.repository
    return {
        **{name: job.fields[name] for name in ("name", "status", "conclusion", "started_at", "completed_at")},
        **dict.fromkeys(["runner_id", "runner_name", "runner_group_id", "runner_group_name", "head_branch"]),
        "id": job.id,
        "node_id": job.node_id,
        "created_at": job.created_at,
        "head_sha": job.head_sha,
        "run_id": job.suite_id,
        "run_url": f"{repository.api_url}/actions/runs/{job.suite_id}",
        "url": f"{repository.api_url}/actions/jobs/{job.id}",
        "html_url": f"{repository.html_url}/runs/{job.id}",
        "check_run_url": f"{repository.api_url}/check-runs/{job.id}",
        "workflow_name": "CI",
        "labels": [],
    }


def annotation_json(check: CheckRunRecord, annotation: Json) -> Json:
    blob = f"{check.repository.html_url}/blob/{check.head_sha}/{annotation['path']}"
    return dict.fromkeys(["start_column", "end_column", "title", "raw_details"]) | annotation | {"blob_href": blob}
