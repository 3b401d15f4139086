# Shimada 2017, tables 1 to 3, with the wide network.
corpora:
  - {name: authors, train: authors/train.tsv.gz, test: [authors/test.tsv.gz, authors/test-old.tsv.gz]}
  - {name: news, train: news/train.tsv.gz, test: news/test.tsv.gz}
  - {name: headlines, train: headlines/train.tsv.gz, test: headlines/test.tsv.gz}
seeds: [0, 1, 2]
methods:
  - {name: CAE + CLCNN + WT, method: clcnn, embedding: cae, wildcard: 0.2}
  - {name: CAE + CLCNN, method: clcnn, embedding: cae, wildcard: 0}
  - {name: LUT + CLCNN + WT, method: clcnn, embedding: lookup, wildcard: 0.2}
  - {name: LUT + CLCNN, method: clcnn, embedding: lookup, wildcard: 0}
  - {name: 3-gram + tf-idf, method: char-tfidf, seeds: 0}
  - {name: word + tf-idf, method: word-tfidf, seeds: 0}
  - {name: LSI, method: lsi, seeds: 0}
  - {name: LDA, method: lda, seeds: 0}
