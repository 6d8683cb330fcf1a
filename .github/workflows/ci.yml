name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          # The last version is the default. Both are on PATH for the `installed` session.
          python-version: |
            3.15
            3.14
      - uses: actions/setup-node@v7
        with:
          node-version: 26
      - run: bash .ci/run
      - uses: actions/upload-artifact@v7
        with:
          name: report
          path: report.html
