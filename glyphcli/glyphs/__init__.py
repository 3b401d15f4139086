"""From fonts to character codes: images, the autoencoder, the code table, look-alikes."""
