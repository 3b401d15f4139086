"""The first paper's classifier: a CNN over character codes, with wildcard training."""
