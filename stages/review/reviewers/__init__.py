"""One round of review: the diff that reviewers read, their calls, and which findings stand."""
