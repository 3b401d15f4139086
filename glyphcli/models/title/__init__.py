"""The second paper's classifier: a CNN over word vectors, fine-tuned from coarse to fine labels."""
