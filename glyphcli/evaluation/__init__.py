"""Judging and understanding models: metrics, reports, experiments, explanations, pictures."""
