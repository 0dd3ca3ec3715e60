# A tag such as v0.2.0 publishes the image, the chart and the command. docs/internals/releasing.md says what it needs.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

env:
  REGISTRY: ${{ vars.REGISTRY }}
  TAG: ${{ github.ref_name }}

jobs:
  check:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - run: test -n "$REGISTRY" || { echo "Set the repository variable REGISTRY." >&2; exit 1; }
      - run: scripts/package check "$TAG"
      - run: rustup toolchain install 1.95 --component clippy,rustfmt && rustup default 1.95
      - run: make lint test

  binary:
    needs: check
    strategy:
      matrix:
        runner: [ubuntu-22.04, ubuntu-22.04-arm]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - run: scripts/package binary
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: dist

  image:
    needs: check
    strategy:
      matrix:
        include:
          - {runner: ubuntu-24.04, architecture: amd64}
          - {runner: ubuntu-24.04-arm, architecture: arm64}
    runs-on: ${{ matrix.runner }}
    env:
      ARCHITECTURE: ${{ matrix.architecture }}
    steps:
      - uses: actions/checkout@v4
      - run: docker build --tag "$REGISTRY/bobbin:${TAG#v}-$ARCHITECTURE" .
      - run: docker run --rm "$REGISTRY/bobbin:${TAG#v}-$ARCHITECTURE" --version
      - env:
          USERNAME: ${{ secrets.REGISTRY_USERNAME }}
          PASSWORD: ${{ secrets.REGISTRY_PASSWORD }}
        run: |
          echo "$PASSWORD" | docker login "${REGISTRY%%/*}" --username "$USERNAME" --password-stdin
          docker push "$REGISTRY/bobbin:${TAG#v}-$ARCHITECTURE"

  publish:
    needs: [binary, image]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - run: scripts/package chart "$REGISTRY/bobbin"
      - env:
          USERNAME: ${{ secrets.REGISTRY_USERNAME }}
          PASSWORD: ${{ secrets.REGISTRY_PASSWORD }}
        run: |
          echo "$PASSWORD" | docker login "${REGISTRY%%/*}" --username "$USERNAME" --password-stdin
          echo "$PASSWORD" | helm registry login "${REGISTRY%%/*}" --username "$USERNAME" --password-stdin
          image=$REGISTRY/bobbin:${TAG#v}
          docker buildx imagetools create --tag "$image" "$image-amd64" "$image-arm64"
          helm push "dist/bobbin-${TAG#v}.tgz" "oci://$REGISTRY/charts"
      - run: cd dist && sha256sum bobbin-* > SHA256SUMS
      - env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$TAG" --verify-tag --generate-notes dist/*
