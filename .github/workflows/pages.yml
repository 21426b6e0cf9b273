# Publishes the book. In the repository's settings, set the source of Pages to "GitHub Actions".
name: Pages

on:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: pages

jobs:
  build:
    runs-on: ubuntu-latest
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Build the project, with the versions of its lock file
        if: hashFiles('.github/fuzzyrepro-*.whl') == ''
        run: make book
      - name: Build a book that `fuzzyrepro init` made
        if: hashFiles('.github/fuzzyrepro-*.whl') != ''
        run: |
          python -m pip install .github/fuzzyrepro-*.whl
          fuzzyrepro build
      - uses: actions/upload-pages-artifact@v3
        with:
          path: _build/html

  deploy:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@v4
