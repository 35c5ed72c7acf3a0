"""Comments on issues and pull requests, and reactions."""

from functools import partial

from githubkit_schemas.v2026_03_10 import models
from starlette.responses import Response

from bot.demo.github.call import Call, Endpoints
from bot.demo.github.errors import check_text, found
from bot.demo.github.shapes.issues import comment_json, issue_json, reaction_json
from bot.demo.github.state import Comment, Reaction

endpoints = Endpoints("issues|pull_requests")


def _all_comments(call: Call) -> list[Comment]:
    return [comment for issue in call.repository.issues.values() for comment in issue.comments]


def _comment(call: Call) -> Comment:
    return found(next((comment for comment in _all_comments(call) if comment.id == call["id"]), None))


def _text(call: Call) -> str:
    fields = call.body(models.ReposOwnerRepoIssuesIssueNumberCommentsPostBody)
    check_text("IssueComment", fields, required="body")
    return str(fields["body"])


def _announce(call: Call, comment: Comment, action: str, **details: object) -> None:
    comment.issue.touch()
    payload = {"issue": issue_json(comment.issue), "comment": comment_json(call.site.app, comment), **details}
    call.site.emit("issue_comment", action, call.repository, call.user, payload)


@endpoints("GET /issues/{number:int}/comments")
def list_comments(call: Call) -> Response:
    return call.page(call.since(call.issue.comments), partial(comment_json, call.site.app))


@endpoints("GET /issues/comments")
def list_repository_comments(call: Call) -> Response:
    return call.page(call.ordered(call.since(_all_comments(call)), "asc"), partial(comment_json, call.site.app))


@endpoints("POST /issues/{number:int}/comments", role="read")
def create_comment(call: Call) -> Response:
    comment = Comment(call.issue, call.user, _text(call), id=call.site.next_id())
    call.issue.comments.append(comment)
    _announce(call, comment, "created")
    return call.reply(comment_json(call.site.app, comment), 201)


@endpoints("GET /issues/comments/{id:int}")
def get_comment(call: Call) -> Response:
    return call.reply(call.with_html(comment_json(call.site.app, _comment(call))))


@endpoints("PATCH /issues/comments/{id:int}", role="read")
def update_comment(call: Call) -> Response:
    comment = _comment(call)
    call.require_author_or("write", comment.user)
    before, comment.body = comment.body, _text(call)
    comment.touch()
    _announce(call, comment, "edited", changes={"body": {"from": before}})
    return call.reply(comment_json(call.site.app, comment))


@endpoints("DELETE /issues/comments/{id:int}", role="read")
def delete_comment(call: Call) -> Response:
    comment = _comment(call)
    call.require_author_or("write", comment.user)
    comment.issue.comments.remove(comment)
    _announce(call, comment, "deleted")
    return Response(status_code=204)


def _reactions(call: Call) -> list[Reaction]:
    return call.issue.reactions if "number" in call.request.path_params else _comment(call).reactions


@endpoints("GET /issues/{number:int}/reactions")
@endpoints("GET /issues/comments/{id:int}/reactions")
def list_reactions(call: Call) -> Response:
    return call.page([each for each in _reactions(call) if call.query("content") in {"", each.content}], reaction_json)


@endpoints("POST /issues/{number:int}/reactions", role="read")
@endpoints("POST /issues/comments/{id:int}/reactions", role="read")
def create_reaction(call: Call) -> Response:
    reactions = _reactions(call)
    content = call.body(models.ReposOwnerRepoIssuesIssueNumberReactionsPostBody)["content"]
    for reaction in reactions:
        if (reaction.user, reaction.content) == (call.user, content):
            return call.reply(reaction_json(reaction))
    reactions.append(Reaction(call.user, content, id=call.site.next_id()))
    return call.reply(reaction_json(reactions[-1]), 201)


@endpoints("DELETE /issues/{number:int}/reactions/{reaction:int}", role="read")
@endpoints("DELETE /issues/comments/{id:int}/reactions/{reaction:int}", role="read")
def delete_reaction(call: Call) -> Response:
    reactions = _reactions(call)
    own = (each for each in reactions if (each.id, each.user) == (call["reaction"], call.user))
    reactions.remove(found(next(own, None)))
    return Response(status_code=204)
