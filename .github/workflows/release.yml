# Builds an archive for each system when a tag such as v0.2.0 is pushed, and attaches them to a draft release.
name: release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read
jobs:
  build:
    strategy:
      matrix:
        include:
          # An old system, so that its C library is one that clusters have.
          - { os: ubuntu-22.04, name: linux-x86_64 }
          - { os: ubuntu-22.04, name: linux-x86_64-command-line, options: --no-default-features }
          - { os: macos-14, name: macos-arm64 }
          - { os: windows-2022, name: windows-x86_64, ending: .exe }
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install 1.95 --profile minimal
      - run: cargo +1.95 build --release --locked ${{ matrix.options }}
      - name: Pack
        run: |
          folder=callscape-$GITHUB_REF_NAME-${{ matrix.name }}
          program=target/release/callscape${{ matrix.ending }}
          "$program" diagnose assets/example/heat-slow
          mkdir -p "$folder/completions"
          cp -r "$program" README.md CHANGELOG.md LICENSE-* docs assets/callscape.* assets/fonts/OFL.txt "$folder"
          "$program" man -o "$folder/man1"
          for shell in bash zsh fish powershell; do
            "$program" completions $shell > "$folder/completions/callscape.$shell"
          done
          tar czf "$folder.tar.gz" "$folder"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.name }}
          path: "*.tar.gz"
  publish:
    needs: build
    runs-on: ubuntu-22.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --generate-notes ./*.tar.gz
        env:
          GH_TOKEN: ${{ github.token }}
