datasets:
  toy-names: {source: "toy-text:truth=name", validation: 10, test: 300}
  toy-shares: {source: "toy-text:truth=share", train: 300, validation: 10, test: 300}
  toy-topics: {source: "toy-text:truth=topics", train: 800, validation: 10, test: 300}
  digits-table: {source: "digits:table", train: 200, validation: 10, test: 400}

subjects:
  toy-verdict:
    dataset: toy-names
    model: faultsift.studies.subjects.models:name_topic
    judge: exact
    encoder: faultsift.studies.subjects.models:hash_words
    pools: {clean: {}}
  toy-regression:
    dataset: toy-shares
    model: faultsift.studies.subjects.models:regression_tfidf
    fit: true
    tolerance: 0.05
    pools: {clean: {}}
  toy-multilabel:
    dataset: toy-topics
    model: faultsift.studies.subjects.models:multilabel_tfidf
    fit: true
    task: multilabel
    pools: {clean: {}}
  toy-table:
    dataset: digits-table
    model: faultsift.studies.subjects.models:boosting
    fit: true
    pools: {clean: {}}

strong:
  subjects: [toy-verdict, toy-regression, toy-multilabel, toy-table]
  with_reference: [toy-textcnn]
  rivals: [random]
  protocol: {repeats: 2}
  budgets: [30, 0.1]
