datasets:
  few-reviews: {source: movie-reviews, train: 600, validation: 10, test: 4000}
  few-digits: {source: "digits:table", train: 100, validation: 10, test: 1600}

subjects:
  few-reviews-tfidf:
    dataset: few-reviews
    model: faultsift.studies.subjects.models:tfidf
    fit: true
    pools: {clean: {size: 1500, ranked: false}, held-out: {start: 1500, ranked: false}}
  few-digits-boosting:
    dataset: few-digits
    model: faultsift.studies.subjects.models:boosting
    fit: true
    pools: {clean: {size: 800, ranked: false}, held-out: {start: 800, ranked: false}}

repair:
  trials:
    - subject: few-reviews-tfidf
    - subject: few-digits-boosting
    - subject: mnist-lenet5
      pool: attacked
      retraining: {replay: 1000, training: {epochs: 3, batch_size: 32, learning_rate: 0.002}}
