"""Scores the pipeline on labelled cases."""
