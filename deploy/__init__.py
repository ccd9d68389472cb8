"""Runs Triage and its servers on one machine, for `make`, the tests and the benchmarks."""
