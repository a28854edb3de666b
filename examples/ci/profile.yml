# A GitHub Actions workflow for a Kontrol project. The runner must have kontrol and kprof.
# Each push to main saves a profile; each pull request gets a comment that compares with it.
# The findings appear at their rules, as code scanning alerts.
# Copy comment-diff to .github/ with it.
name: Profile proofs
on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read
  pull-requests: write
  security-events: write

jobs:
  profile:
    runs-on: self-hosted
    steps:
      - uses: actions/checkout@v4
      - run: kontrol build
      - run: kprof record -o logs --save after.kprof -- kontrol prove

      - run: kprof --format lint after.kprof
      - run: kprof --format sarif -o kprof.sarif after.kprof
      - uses: github/codeql-action/upload-sarif@v3
        with:
          sarif_file: kprof.sarif
          category: kprof

      - if: github.event_name == 'push'
        run: cp after.kprof main.kprof
      - if: github.event_name == 'push'
        uses: actions/cache/save@v4
        with:
          path: main.kprof
          key: kprof-${{ github.sha }}

      - if: github.event_name == 'pull_request'
        uses: actions/cache/restore@v4
        with:
          path: main.kprof
          key: kprof-${{ github.event.pull_request.base.sha }}
          restore-keys: kprof-
      - if: github.event_name == 'pull_request' && hashFiles('main.kprof') != ''
        run: .github/comment-diff ${{ github.event.number }} main.kprof after.kprof
        env:
          GH_TOKEN: ${{ github.token }}
