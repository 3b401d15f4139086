# Shimada 2017, tables 1 and 3, with the paper's deep network.
corpora:
  - {name: authors, train: authors/train.tsv.gz, test: [authors/test.tsv.gz, authors/test-old.tsv.gz]}
  - {name: headlines, train: headlines/train.tsv.gz, test: headlines/test.tsv.gz}
methods:
  - {name: CAE + CLCNN + WT, method: clcnn, arch: deep, embedding: cae, wildcard: 0.2}
  - {name: CAE + CLCNN, method: clcnn, arch: deep, embedding: cae, wildcard: 0}
  - {name: LUT + CLCNN + WT, method: clcnn, arch: deep, embedding: lookup, wildcard: 0.2}
  - {name: LUT + CLCNN, method: clcnn, arch: deep, embedding: lookup, wildcard: 0}
