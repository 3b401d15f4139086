# Shimada 2017, figure 4. Each size of autoencoder is trained on the JIS set in IPAex Gothic.
corpora:
  - {name: headlines, train: headlines/train.tsv.gz, test: headlines/test.tsv.gz}
methods:
  - {name: autoencoder, method: clcnn, embedding: cae, dim: [8, 32, 64, 256]}
  - {name: PCA, method: clcnn, embedding: pca, dim: [8, 32, 64, 256]}
  - {name: lookup, method: clcnn, embedding: lookup, dim: [8, 32, 64, 256]}
  - {name: Unicode bits, method: clcnn, embedding: unicode, dim: [16]}
