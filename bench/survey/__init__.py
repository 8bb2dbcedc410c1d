"""The files, readers and faults behind docs/findings.md."""
