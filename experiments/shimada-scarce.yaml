# Shimada's case for glyph codes: few rows, and characters that training never showed.
# The Makefile beside this file draws the rows.
corpora:
  - {name: headlines 300, train: ./artifacts/headlines-300.tsv, test: headlines/test.tsv.gz}
  - {name: headlines 1500, train: ./artifacts/headlines-1500.tsv, test: headlines/test.tsv.gz}
  - name: intents 300
    train: ./artifacts/intents-300.tsv
    test: &intents [intents/test.tsv.gz, intents/test-lookalike.tsv.gz, intents/test-ocr.tsv.gz, intents/test-disguised.tsv.gz]
  - {name: intents 1500, train: ./artifacts/intents-1500.tsv, test: *intents}
  - {name: intents, train: intents/train.tsv.gz, test: *intents}
  - name: tnews 300
    train: ./artifacts/tnews-300.tsv
    test: &tnews [tnews/test.tsv.gz, tnews/test-traditional.tsv.gz, tnews/test-soundalike.tsv.gz, tnews/test-disguised.tsv.gz]
  - {name: tnews 1500, train: ./artifacts/tnews-1500.tsv, test: *tnews}
  - {name: tnews, train: tnews/train.tsv.gz, test: *tnews}
  - {name: ynat, train: ynat/train.tsv.gz, test: [ynat/test.tsv.gz, ynat/test-disguised.tsv.gz]}
methods:
  - {name: CAE, method: clcnn, embedding: cae, corpora: &whole [intents, tnews, ynat]}
  - {name: LUT, method: clcnn, embedding: lookup, corpora: *whole}
  - name: CAE
    method: clcnn
    embedding: cae
    seeds: [0, 1, 2]
    corpora: &drawn [headlines 300, headlines 1500, intents 300, intents 1500, tnews 300, tnews 1500]
  - {name: LUT, method: clcnn, embedding: lookup, seeds: [0, 1, 2], corpora: *drawn}
