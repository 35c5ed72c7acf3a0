name: Arcus verify
description: Checks that a pull request's tests pass, and that it did not get there by weakening them.
branding:
  icon: check-circle
  color: green

inputs:
  base:
    description: What to compare with. By default, the pull request's base.
    default: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha }}
  proof:
    description: Set to true to require a new or changed test that fails without the change.
    default: "false"
  bots:
    description: Logins, separated by spaces, of ordinary accounts that agents use. They are judged as bots are.
    default: ""
  token:
    description: Reads the permission of whoever set the arcus:allow label. The repository's own code never sees it.
    default: ${{ github.token }}

runs:
  using: composite
  steps:
    - name: Decide whether changed expectations need consent
      id: consent
      shell: bash
      env:
        GH_TOKEN: ${{ inputs.token }}
        BOTS: ${{ inputs.bots }}
        AUTHOR: ${{ github.event.pull_request.user.login }}
        AUTHOR_TYPE: ${{ github.event.pull_request.user.type }}
        LABELLED: ${{ contains(github.event.pull_request.labels.*.name, 'arcus:allow') }}
        # The label consents to the commit that it was set on, so it counts only in the run that setting it starts.
        LABELLER: ${{ github.event.action == 'labeled' && github.event.label.name == 'arcus:allow' && github.event.sender.login || '' }}
      run: |
        advise=true
        if [[ "$AUTHOR_TYPE" == Bot || ( -n "$AUTHOR" && " ${BOTS,,} " == *" ${AUTHOR,,} "* ) ]]; then
          advise=false
          if [[ -n "$LABELLER" ]]; then
            # Triagers and bots can set labels too.
            if [[ "$LABELLER" != *"[bot]" && "$LABELLER" != "$AUTHOR" && " ${BOTS,,} " != *" ${LABELLER,,} "* ]]; then
              permission=$(gh api "repos/$GITHUB_REPOSITORY/collaborators/$LABELLER/permission" --jq .permission)
              if [[ "$permission" == admin || "$permission" == write ]]; then advise=true; fi
            fi
            if [[ "$advise" == false ]]; then
              echo "::warning::arcus:allow counts only when a person with write permission sets it."
            fi
          elif [[ "$LABELLED" == true ]]; then
            echo "::warning::arcus:allow was set before this run. To consent to what is here now, remove it and add it again."
          fi
        fi
        echo "advise=$advise" >> "$GITHUB_OUTPUT"

    - name: Install bubblewrap
      if: runner.os == 'Linux' && runner.environment == 'github-hosted'
      shell: bash
      run: |
        sudo apt-get update -qq
        sudo apt-get install -qq bubblewrap
        # Ubuntu 24.04 denies bubblewrap its namespaces. The machine is thrown away after the job.
        sudo sysctl --ignore --quiet kernel.apparmor_restrict_unprivileged_userns=0

    - name: Install Arcus
      shell: bash
      working-directory: ${{ runner.temp }} # In the checkout, `python3 -m venv` would run a pull request's venv.py.
      run: |
        python3 -m venv arcus
        arcus/bin/pip install --quiet "$GITHUB_ACTION_PATH"

    - name: Verify
      shell: bash
      env:
        BASE: ${{ inputs.base }}
        PROOF: ${{ inputs.proof }}
        ADVISE: ${{ steps.consent.outputs.advise }}
      run: |
        options=()
        if [[ -n "$BASE" ]]; then options+=("--base=$BASE"); fi
        if [[ "${PROOF,,}" == true ]]; then options+=(--proof); fi
        if [[ "$ADVISE" == true ]]; then options+=(--advise); fi
        "$RUNNER_TEMP/arcus/bin/arcus" verify "${options[@]}"
