"""Judging models: metrics, reports, and scores under disguises."""
