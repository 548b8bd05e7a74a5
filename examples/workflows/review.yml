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
      contents: read
      pull-requests: write # for the comment
      security-events: write # for code scanning
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # the merge base has to be in the clone
          persist-credentials: false

      - id: critic
        uses: OWNER/loyal-critic@COMMIT # the repository that you take it from, pinned
        with:
          anthropic-api-key: ${{ secrets.ANTHROPIC_API_KEY }}

      - name: Comment
        if: ${{ !cancelled() && steps.critic.outputs.markdown }}
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
          VERDICT: ${{ steps.critic.outputs.markdown }}
        run: gh pr comment "$NUMBER" --body-file "$VERDICT" --edit-last --create-if-none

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
