"""The networks that models share: layers, the table kernel, character tables, the autoencoder and the training loop."""
