"""The member that every model has: tf-idf of character n-grams, under a linear SVM and naive Bayes."""
