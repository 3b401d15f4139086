# Shimura and Fukumoto 2017, tables 2 and 3. The Makefile beside this file makes the vectors.
corpora:
  - {name: ndc, train: ndc/train.tsv.gz, folds: 5}
  - {name: aspects, train: aspects/train.tsv.gz, folds: 5}
  - {name: few, train: intents/few.tsv.gz, test: intents/test.tsv.gz}
methods:
  - {name: SVM, method: bow-svm}
  - {name: fastText, method: fasttext, tokens: words}
  - {name: CNN(Full), method: title, level-transfer: false, vectors: ./artifacts/vectors.npz}
  - {name: CNN(level to level), method: title, vectors: ./artifacts/vectors.npz}
  - name: CNN(Fine)
    method: title
    level-transfer: false
    vectors: ./artifacts/vectors.npz
    fine-tune: headlines/train.tsv.gz
    corpora: [ndc, aspects]
  - name: CNN(Fine)
    method: title
    level-transfer: false
    vectors: ./artifacts/vectors.npz
    fine-tune: intents/coarse.tsv.gz
    corpora: few
