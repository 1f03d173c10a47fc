name: Trail compatibility

on:
  schedule:
    - cron: "0 0 * * 2"
  workflow_dispatch:

permissions:
  contents: read

env:
  DO_NOT_TRACK: "1"
  RUSTUP_TOOLCHAIN: 1.95.0

# Two jobs, so that the name of the one that fails says whose fault it is.
jobs:
  upstream:
    name: Install upstream main
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
        with:
          repository: trailhq/Trail-Code
          ref: main
          path: trail
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - name: Build and install it
        working-directory: trail
        run: |
          git log -1 --format='Upstream is at %H.' >> "$GITHUB_STEP_SUMMARY"
          npm ci
          npm run build
          npm install --global --install-links --prefix "$RUNNER_TEMP/trail" .
          export PATH="$RUNNER_TEMP/trail/bin:$PATH"
          trail --version || graft --version
          # An artifact keeps neither links nor modes.
          tar -czf "$RUNNER_TEMP/trail.tar.gz" -C "$RUNNER_TEMP" trail
      - uses: actions/upload-artifact@v4
        with:
          name: trail
          path: ${{ runner.temp }}/trail.tar.gz
          retention-days: 7
      - if: failure()
        run: echo "::error title=Upstream install failed::Trail's main branch did not install. Belay was not tested."

  test:
    name: Test Belay against it
    needs: upstream
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - uses: actions/download-artifact@v4
        with:
          name: trail
          path: ${{ runner.temp }}
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: npm run build
      - id: test
        name: Test
        env:
          BELAY_TEST_TRAIL: "1"
        run: |
          tar -xzf "$RUNNER_TEMP/trail.tar.gz" -C "$RUNNER_TEMP"
          PATH="$RUNNER_TEMP/trail/bin:$PATH" node --test __test__/trail/installed.test.mjs
      - if: failure() && steps.test.outcome == 'failure'
        run: echo "::error title=Compatibility test failed::Trail's main branch installed, and Belay does not work with it."
