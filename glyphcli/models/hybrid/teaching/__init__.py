"""Learning from unlabelled text: the members guess its labels, and the n-grams learn from the guesses."""
