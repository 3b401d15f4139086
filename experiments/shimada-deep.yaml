# Shimada 2017, table 1, with the paper's deep stack, trained briefly enough for a laptop.
corpora:
  - {name: authors, train: authors/train.tsv.gz, test: authors/test.tsv.gz}
methods:
  - {name: CAE + CLCNN + WT, method: clcnn, arch: deep, epochs: 1.5, embedding: cae, wildcard: 0.2}
  - {name: CAE + CLCNN, method: clcnn, arch: deep, epochs: 1.5, embedding: cae, wildcard: 0}
  - {name: LUT + CLCNN + WT, method: clcnn, arch: deep, epochs: 1.5, embedding: lookup, wildcard: 0.2}
  - {name: LUT + CLCNN, method: clcnn, arch: deep, epochs: 1.5, embedding: lookup, wildcard: 0}
