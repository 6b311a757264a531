name: CI
on:
  push:
  pull_request:
permissions:
  contents: read
jobs:
  all-checks:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: .ci/run

  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - run: cargo test --locked

  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - os: ubuntu-latest
            target: x86_64-unknown-linux-gnu
            flags: -C target-feature=+crt-static -C relocation-model=static
          - os: macos-latest
            target: aarch64-apple-darwin
            flags: ""
          - os: windows-latest
            target: x86_64-pc-windows-msvc
            flags: -C target-feature=+crt-static
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    env:
      TARGET: ${{ matrix.target }}
      RUSTFLAGS: ${{ matrix.flags }}
    steps:
      - uses: actions/checkout@v4
      - run: cargo install --locked --path . --target "$TARGET" --root dist
      - run: tar -czf "pm-engine-$TARGET.tar.gz" LICENSE -C dist/bin .
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: pm-engine-*.tar.gz

  release:
    if: startsWith(github.ref, 'refs/tags/v')
    needs: [all-checks, test, build]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes pm-engine-*.tar.gz
        env:
          GH_TOKEN: ${{ github.token }}
