"""Webhook payloads, with a few of the many fields that Arcus does not read."""

NOON = "2027-01-04T12:00:00Z"
LATER = "2027-01-04T12:30:00Z"


def payload(action, sender="maintainer", **parts):
    return {
        "action": action,
        "installation": {"id": 7, "node_id": "I_7"},
        "repository": {
            "id": 42,
            "full_name": "demo/shop",
            "default_branch": "release/2.x",
            "clone_url": "https://github.com/demo/shop.git",
            "html_url": "https://github.com/demo/shop",
            "description": "A shop",
        },
        "sender": {"login": sender, "type": "Bot" if sender.endswith("[bot]") else "User"},
        **parts,
    }


def issue(*labels, number=3, **fields):
    labelled = [{"name": name, "color": "ffffff"} for name in labels]
    return {"number": number, "body": "A story", "labels": labelled, "created_at": NOON, "updated_at": LATER} | fields


def pull_request(*labels, **fields):
    return issue(*labels, head={"sha": "abc123", "ref": "topic"}, draft=True) | fields


def commented(body="/approve", id=1, sender="maintainer", **issue_fields):
    comment = {"id": id, "body": body, "created_at": LATER}
    return payload("created", sender, issue=issue(**issue_fields), comment=comment)
