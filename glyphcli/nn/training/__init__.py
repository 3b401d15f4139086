"""How every network is trained, from the autoencoder to the classifiers."""
