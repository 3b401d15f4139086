"""The papers' baselines and today's peers, on scikit-learn and fastText, saved without pickle."""
