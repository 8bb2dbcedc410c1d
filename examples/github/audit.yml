# Copy to .github/workflows/. It fails the build on a finding, and keeps the evidence and its report.
name: audit
on: [push, pull_request]
permissions:
  contents: read

jobs:
  audit:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - name: Install scathe
        env:
          # A repository variable with the git URL that you take scathe from.
          SCATHE_URL: ${{ vars.SCATHE_URL }}
        run: cargo install --locked --git "$SCATHE_URL" scathe
      - name: Build the reader
        run: make reader
      - name: Audit it
        run: scathe audit tests/sample.tar --out evidence -- ./reader {}
      - name: Write the reports
        if: ${{ !cancelled() && hashFiles('evidence/seal.json') != '' }}
        run: |
          scathe report evidence --format html --out report.html
          scathe report evidence --format junit --out junit.xml
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: scathe
          path: |
            evidence
            report.html
            junit.xml
