name: Loyal Critic
description: Review a pull request through adversarial lenses, and fail on an upheld blocker.
branding:
  icon: eye
  color: gray-dark

inputs:
  anthropic-api-key:
    description: The key that pays for the review.
    required: true
  comment:
    description: '"true" to post a summary and inline comments, and to recheck later pushes.'
    default: "false"
  github-token:
    description: With comment, the token that reads the pull request and posts on it.
    default: ${{ github.token }}
  recheck-key:
    description: With comment, the secret that seals a run for the next push. By default, the API key.
    default: ""
  base:
    description: Review everything since the merge base with this. By default, the pull request's base. Not with comment.
    default: ""
  lenses:
    description: Lenses, separated by commas or spaces. By default, the best match.
    default: ""
  deep:
    description: '"true" for 5 lenses x 3 rounds, in place of 3 x 2.'
    default: "false"
  prove:
    description: '"true" to reproduce serious findings by running the code, confined. Install the dependencies first.'
    default: "false"
  brief:
    description: Facts, constraints and priorities that the change does not show.
    default: ""
  fail-on:
    description: The mildest outcome that fails the step, block or revise. By default, block.
    default: ""
  budget:
    description: The most to spend, in US dollars. By default 5, or 15 if deep.
    default: ""
  model:
    description: The lenses' model.
    default: ""
  judge:
    description: The judge's model.
    default: ""
  working-directory:
    description: The checkout to review.
    default: "."

outputs:
  outcome:
    description: ship, revise, undecided, block, nothing_to_review, only_listed or incomplete.
    value: ${{ steps.review.outputs.outcome }}
  json:
    description: The path of the verdict as JSON.
    value: ${{ steps.review.outputs.json }}
  markdown:
    description: The path of the verdict as Markdown, fit for a comment.
    value: ${{ steps.review.outputs.markdown }}
  sarif:
    description: The path of the verdict as SARIF. Empty if there is no verdict.
    value: ${{ steps.review.outputs.sarif }}
  report:
    description: The path of the HTML report. Empty if no run began.
    value: ${{ steps.review.outputs.report }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.11"
        update-environment: false

    # -I keeps Python from importing anything out of the checkout under review.
    - name: Install
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -I -m venv "$RUNNER_TEMP/loyal-critic-venv"
        "$RUNNER_TEMP/loyal-critic-venv/bin/python" -I -m pip install --quiet \
          --constraint "$GITHUB_ACTION_PATH/constraints.txt" "$GITHUB_ACTION_PATH"

    # Ubuntu 24.04 gives user namespaces only to programs that have a profile.
    - name: Install bubblewrap
      if: inputs.prove == 'true' && runner.os == 'Linux'
      continue-on-error: true # the review then goes on unproved, and says why
      shell: bash
      run: |
        command -v bwrap >/dev/null && exit
        sudo apt-get update -qq
        sudo apt-get install -y -qq bubblewrap
        if [ -e /proc/sys/kernel/apparmor_restrict_unprivileged_userns ]; then
          echo 'abi <abi/4.0>, profile bwrap /usr/bin/bwrap flags=(unconfined) { userns, }' |
            sudo apparmor_parser --replace
        fi

    - id: review
      name: Review
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        ANTHROPIC_API_KEY: ${{ inputs.anthropic-api-key }}
        INPUT_COMMENT: ${{ inputs.comment }}
        INPUT_GITHUB_TOKEN: ${{ inputs.github-token }}
        INPUT_RECHECK_KEY: ${{ inputs.recheck-key }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_LENSES: ${{ inputs.lenses }}
        INPUT_DEEP: ${{ inputs.deep }}
        INPUT_PROVE: ${{ inputs.prove }}
        INPUT_BRIEF: ${{ inputs.brief }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_BUDGET: ${{ inputs.budget }}
        INPUT_MODEL: ${{ inputs.model }}
        INPUT_JUDGE: ${{ inputs.judge }}
      run: |
        "$RUNNER_TEMP/loyal-critic-venv/bin/python" -I "$GITHUB_ACTION_PATH/action/review.py"
