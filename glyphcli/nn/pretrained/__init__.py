"""Someone else's sentence encoder, through sentence-transformers, which is an optional extra."""
