# The manifest of the GitHub App: all that Arcus may do, and all that it hears of.
name: arcus
description: Turns an issue into a pull request with proof.
public: false

default_permissions:
  metadata: read # who may steer a run
  contents: write # clone, and push a run's branch
  issues: write # comments, labels and reactions
  pull_requests: write # open a draft, and mark it ready
  checks: write # plan, proof and review
  statuses: read # see CI that reports statuses and not checks
  actions: write # read a failed job's log, and rerun one that died

default_events:
  - issues
  - issue_comment
  - pull_request
  - pull_request_review
  - check_run
  - status
  - push
  - repository
