name: Test and build

on:
  push:
    branches: ["**"]
    tags: ["v[0-9]*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  linux:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    # .ci/run is written for Debian, and the sandbox's tests need user namespaces and FUSE.
    container:
      image: golang:1.26-bookworm
      options: --privileged --init
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # the version comes from the latest tag
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - name: Install the toolchains
        run: |
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
          apt-get update -qq
          apt-get install -y -qq --no-install-recommends bzip2 cargo python3 zip g++-mingw-w64-x86-64 g++-aarch64-linux-gnu qemu-user-static
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: .ci/run
      - run: make release
      - uses: actions/upload-artifact@v4
        with:
          name: built-on-linux
          path: dist/*

  others:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - if: runner.os == 'Windows'
        run: choco install --no-progress make zip
      - run: make package
      - uses: actions/upload-artifact@v4
        with:
          name: built-on-${{ matrix.os }}
          path: dist/*
      # With CI set, a test fails where its editor is not installed. Here it is skipped.
      - run: env -u CI make test
