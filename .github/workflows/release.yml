name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: write

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          # A binary needs the glibc that it was built with or a newer one, so Linux's is built in an old system.
          - { os: ubuntu-latest, target: x86_64-unknown-linux-gnu, container: "rust:1-bullseye" }
          - { os: macos-latest, target: aarch64-apple-darwin }
          - { os: macos-latest, target: x86_64-apple-darwin }
          - { os: windows-latest, target: x86_64-pc-windows-msvc, ending: .exe }
    runs-on: ${{ matrix.os }}
    container: ${{ matrix.container }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - run: rustup target add ${{ matrix.target }}
      - run: cargo build --release --locked --target ${{ matrix.target }}
      - name: Pack
        run: |
          mkdir warpscope
          cp target/${{ matrix.target }}/release/warpscope${{ matrix.ending }} README.md LICENSE-* warpscope/
          tar czf warpscope-${{ matrix.target }}.tar.gz warpscope
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: warpscope-*.tar.gz

  publish:
    if: startsWith(github.ref, 'refs/tags/')
    needs: build
    runs-on: ubuntu-latest
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes warpscope-*.tar.gz
        env:
          GH_TOKEN: ${{ github.token }}
