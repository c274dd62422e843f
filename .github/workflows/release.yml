# Builds the wheels, the source distribution and the command for each platform, and makes a map with each.
# It publishes nothing: the files are left as the run's artifacts.
name: Release builds

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  platform:
    name: ${{ matrix.target }}
    runs-on: ${{ matrix.runner }}
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-22.04, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
          - { runner: macos-15, target: aarch64-apple-darwin }
          - { runner: windows-2025, target: x86_64-pc-windows-msvc, suffix: .exe }
          - { runner: windows-11-arm, target: aarch64-pc-windows-msvc, suffix: .exe }
    env:
      COMMAND: target/release/cauchymap${{ matrix.suffix }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Build the command and make a map
        run: |
          rustup update stable && rustup default stable
          cargo build --release --locked --package cauchymap-cli
          "$COMMAND" embed examples/digits.csv -o "$RUNNER_TEMP/map.png" -o "$RUNNER_TEMP/map.html"
      - name: Pack the command
        run: |
          mkdir dist
          cp "$COMMAND" .
          cp crates/cauchymap-plot/font/LICENSE LICENSE-FONT
          tar -czf "dist/cauchymap-${{ matrix.target }}.tar.gz" "cauchymap${{ matrix.suffix }}" LICENSE-*
      - name: Build the wheel
        uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          manylinux: "2_28"
          args: --release --locked --out dist --target-dir target/wheel
      - name: Install the wheel and make a map
        run: |
          python -m pip install dist/*.whl
          python examples/place_new_rows.py
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist

  source:
    runs-on: ubuntu-22.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - uses: PyO3/maturin-action@v1
        with:
          command: sdist
          args: --out dist
      - name: Install it and make a map
        run: |
          rustup update stable && rustup default stable
          python -m pip install dist/*.tar.gz
          python examples/place_new_rows.py
      - uses: actions/upload-artifact@v4
        with:
          name: source
          path: dist
