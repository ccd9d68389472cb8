"""Logs, traces, metrics and health. None of them holds ticket text or an address."""
