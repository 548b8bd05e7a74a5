# Copy to .github/workflows/review.yml, and add a secret named ANTHROPIC_API_KEY.
name: Review

# Not pull_request_target: that would hand a stranger's change your key and a token that writes.
on: pull_request

permissions: {}

concurrency:
  group: review-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  review:
    # Forks and Dependabot get no secrets, so there is nothing to pay for their review with.
    if: >-
      github.event.pull_request.head.repo.full_name == github.repository
      && github.actor != 'dependabot[bot]'
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: write # GitHub asks this for resolving a thread; with read, fixed ones stay open
      pull-requests: write # for the comments
      security-events: write # for code scanning
      actions: read # for code scanning in a private repository
    steps:
      - uses: actions/checkout@v5
        with:
          ref: ${{ github.event.pull_request.head.sha }} # whose lines the issues cite
          fetch-depth: 0 # without `comment`, the merge base has to be in the clone
          persist-credentials: false

      - id: critic
        uses: OWNER/loyal-critic@COMMIT # the repository that you take it from, pinned
        with:
          anthropic-api-key: ${{ secrets.ANTHROPIC_API_KEY }}
          comment: true

      - name: Show issues on their lines # drop this if the repository has no code scanning
        if: ${{ !cancelled() && steps.critic.outputs.sarif }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: ${{ steps.critic.outputs.sarif }}
          category: loyal-critic

      - name: Keep the report
        if: ${{ !cancelled() && steps.critic.outputs.report }}
        uses: actions/upload-artifact@v4
        with:
          name: review-report
          path: ${{ steps.critic.outputs.report }}
