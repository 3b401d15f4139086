"""The papers' baselines and today's peers, on scikit-learn and fastText, saved without pickle."""

# The logit of a class that no training row had.
IMPOSSIBLE = -20.0
