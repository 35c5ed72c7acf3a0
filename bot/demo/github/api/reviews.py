"""Reviews, and comments on the lines of a diff."""

import re
from functools import partial

from githubkit_schemas.v2026_03_10 import models
from starlette.responses import Response

from bot.demo.github.call import Call, Endpoints
from bot.demo.github.errors import ApiError, check_text, found
from bot.demo.github.shapes.pulls import listed_pull_json, review_comment_json, review_json
from bot.demo.github.state import ReviewCommentRecord, ReviewRecord
from stages.toolkit.base.json_object import Json

endpoints = Endpoints("pull_requests")
_STATES = {"APPROVE": "APPROVED", "REQUEST_CHANGES": "CHANGES_REQUESTED", "COMMENT": "COMMENTED", None: "PENDING"}
_NOT_ON_OWN = {"APPROVE": "approve", "REQUEST_CHANGES": "request changes on"}
_HUNK = re.compile(r"^@@ -(?P<LEFT>[\d,]+) \+(?P<RIGHT>[\d,]+) @@.*(?:\n[^@].*)*", re.MULTILINE)


def _unprocessable(reason: str) -> ApiError:
    return ApiError(422, "Unprocessable Entity", [reason])


def _lines(hunk: re.Match[str], side: str) -> range:
    start, _, count = hunk["LEFT" if side == "LEFT" else "RIGHT"].partition(",")
    return range(int(start), int(start) + int(count or 1))


def _place(call: Call, commit: str, comment: Json) -> Json:
    """Where in the diff a comment goes. Both ends of a range must be in one hunk."""
    check_text("PullRequestReviewComment", comment, required="body")
    path, line, side = comment["path"], comment.get("line"), comment.get("side") or "RIGHT"
    change = next((each for each in call.pull.git.changes(call.pull.span[0], commit) if each.path == path), None)
    if change is None:
        raise _unprocessable("Path could not be resolved")
    if comment.get("subject_type") == "file":
        return {"path": path, "subject_type": "file", "diff_hunk": ""}
    start, start_side = comment.get("start_line"), comment.get("start_side") or side
    for hunk in _HUNK.finditer(change.patch):
        if line in _lines(hunk, side) and (start is None or start in _lines(hunk, start_side)):
            lines = {"line": line, "original_line": line, "side": side, "start_line": start}
            return {"path": path, "subject_type": "line", "diff_hunk": hunk[0], **lines}
    raise _unprocessable("Line could not be resolved")


def _commit(call: Call, fields: Json) -> str:
    commit = call.pull.git.resolve(fields.get("commit_id") or call.pull.head.sha)
    if commit is None:
        raise _unprocessable("The commit is not part of the pull request")
    return commit


def _submit(
    call: Call, state: str, body: str, commit: str, comments: list[tuple[str, Json, int | None]]
) -> ReviewRecord:
    site, pull = call.site, call.pull
    review = ReviewRecord(call.user, state, body, commit, id=site.next_id())
    pull.reviews.append(review)
    pull.review_comments += [ReviewCommentRecord(review, *comment, id=site.next_id()) for comment in comments]
    if state != "PENDING":
        pull.touch()  # and not its issue
        shape = review_json(pull, review) | {"state": state.lower(), "body": body or None}  # Unlike the REST API's.
        payload = {"review": shape, "pull_request": listed_pull_json(pull)}
        site.emit("pull_request_review", "submitted", call.repository, call.user, payload)
    return review


def _is_visible(call: Call, review: ReviewRecord) -> bool:
    return review.state != "PENDING" or review.user is call.actor.user


def _review(call: Call) -> ReviewRecord:
    return found(next((each for each in call.pull.reviews if each.id == call["id"] and _is_visible(call, each)), None))


@endpoints("GET /pulls/{number:int}/reviews")
def list_reviews(call: Call) -> Response:
    return call.page([each for each in call.pull.reviews if _is_visible(call, each)], partial(review_json, call.pull))


@endpoints("GET /pulls/{number:int}/reviews/{id:int}")
def get_review(call: Call) -> Response:
    return call.reply(review_json(call.pull, _review(call)))


@endpoints("POST /pulls/{number:int}/reviews", role="read")
def create_review(call: Call) -> Response:
    fields = call.body(models.ReposOwnerRepoPullsPullNumberReviewsPostBody)
    event, body, commit = fields.get("event"), fields.get("body") or "", _commit(call, fields)
    check_text("PullRequestReview", fields)
    if event in _NOT_ON_OWN and call.user is call.issue.user:
        raise _unprocessable(f"Can not {_NOT_ON_OWN[event]} your own pull request")
    if event in {"COMMENT", "REQUEST_CHANGES"} and not body.strip():
        raise _unprocessable(f"A body is required for {event}")
    comments = [(each["body"], _place(call, commit, each), None) for each in fields.get("comments") or []]
    return call.reply(review_json(call.pull, _submit(call, _STATES[event], body, commit, [*comments])))


@endpoints("GET /pulls/{number:int}/comments")
def list_review_comments(call: Call) -> Response:
    comments = [each for each in call.pull.review_comments if _is_visible(call, each.review)]
    return call.page(call.ordered(call.since(comments), "asc"), partial(review_comment_json, call.pull))


@endpoints("GET /pulls/{number:int}/reviews/{id:int}/comments")
def list_comments_of_review(call: Call) -> Response:
    review = _review(call)
    return call.page(
        [each for each in call.pull.review_comments if each.review is review],
        lambda comment: review_comment_json(call.pull, comment) | {"position": None, "original_position": 1},
    )


@endpoints("POST /pulls/{number:int}/comments", role="read")
def create_review_comment(call: Call) -> Response:
    body = call.json()
    if isinstance(body, dict) and body.get("in_reply_to"):
        return _reply(call, body["in_reply_to"])
    fields = call.body(models.ReposOwnerRepoPullsPullNumberCommentsPostBody)
    commit = _commit(call, fields)
    return _lone_comment(call, commit, fields["body"], _place(call, commit, fields), None)


@endpoints("POST /pulls/{number:int}/comments/{id:int}/replies", role="read")
def create_reply(call: Call) -> Response:
    return _reply(call, call["id"])


def _reply(call: Call, parent_id: object) -> Response:
    fields = call.body(models.ReposOwnerRepoPullsPullNumberCommentsCommentIdRepliesPostBody)
    check_text("PullRequestReviewComment", fields, required="body")
    parent = found(next((each for each in call.pull.review_comments if each.id == parent_id), None))
    if parent.in_reply_to:
        raise _unprocessable("Replies to replies are not supported")
    return _lone_comment(call, parent.review.commit, fields["body"], parent.place, parent.id)


def _lone_comment(call: Call, commit: str, body: str, place: Json, in_reply_to: int | None) -> Response:
    """Add a comment outside a review. GitHub wraps it in a review with no body."""
    _submit(call, "COMMENTED", "", commit, [(body, place, in_reply_to)])
    return call.reply(review_comment_json(call.pull, call.pull.review_comments[-1]), 201)
