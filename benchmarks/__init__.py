"""The figures in docs/benchmarks.md. Run `python -m benchmarks DATA [NAME...]` on an idle machine."""
