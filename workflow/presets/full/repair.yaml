# Models that have learnt from few labels, so that more can be seen to help.
datasets:
  few-news: {source: "ag-news:test-only", train: 600, validation: 10, test: 6500}
  few-tweets: {source: tweets, train: 600, validation: 10, test: 8000}
  few-fashion: {source: fashion-mnist, train: 600, validation: 200, test: 8000}
  few-mnist: {source: mnist, train: 600, validation: 200, test: 8000}
  few-digits: {source: "digits:table", train: 100, validation: 10, test: 1600}

subjects:
  few-news-tfidf: &few-texts
    dataset: few-news
    model: faultsift.studies.subjects.models:tfidf
    fit: true
    encoder: auto
    note: It first learnt from only 600 inputs.
    pools: &halves {clean: {size: 3000, ranked: false}, held-out: {start: 3000, ranked: false}}
  few-tweets-tfidf: {<<: *few-texts, dataset: few-tweets}
  few-fashion-lenet1: &few-pictures
    dataset: few-fashion
    architecture: lenet1
    training: &few-training {epochs: 15, batch_size: 32, learning_rate: 0.01, schedule: one-cycle}
    reference: {}
    note: It first learnt from only 600 inputs.
    pools: *halves
  few-mnist-lenet1: {<<: *few-pictures, dataset: few-mnist}
  few-digits-boosting:
    dataset: few-digits
    model: faultsift.studies.subjects.models:boosting
    fit: true
    note: It first learnt from only 100 inputs.
    pools: {clean: {size: 800, ranked: false}, held-out: {start: 800, ranked: false}}

repair:
  trials:
    - {subject: few-news-tfidf, retraining: &refit {repeats: 5}}
    - {subject: few-tweets-tfidf, retraining: *refit}
    - {subject: few-fashion-lenet1, retraining: &again {repeats: 3, training: *few-training}}
    - {subject: few-mnist-lenet1, retraining: *again}
    - {subject: few-digits-boosting, retraining: *refit}
    # The DeepRank study's subjects, retrained as they are there.
    - subject: mnist-lenet1-whole
      pool: attacked
      retraining: {training: {epochs: 4, batch_size: 256, learning_rate: 0.03, schedule: one-cycle}}
    - subject: mnist-resnet20
      pool: attacked
      retraining: &briefly {replay: 2400, training: {epochs: 2, batch_size: 32, learning_rate: 0.002}}
    - {subject: cifar10-vgg16, pool: attacked, retraining: *briefly}
