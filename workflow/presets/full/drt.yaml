datasets:
  tweets: {source: tweets, validation: 2000, test: 6000}
  tweets-8k: {source: tweets, train: 8000, validation: 800, test: 6000}
  imdb: {source: imdb, validation: 2000, test: 7500}
  imdb-100-words: {source: "imdb:longest=100", validation: 400, test: 2000, note: The reviews have at most 100 words.}
  ag-news:
    source: ag-news:test-only
    validation: 800
    test: 2000
    note: AG News, with four topics, stands in for NewsCatcher's eight.

subjects:
  tweets-textcnn:
    dataset: tweets
    architecture: textcnn:tokens=40,filters=48,word-dropout=0.2
    training: &words {epochs: 5, batch_size: 64, learning_rate: 0.004, clip: 1.0}
    reference: &text-reference {size: 2000, kinds: &text-edits [clean, word-edits, typos], versions: all}
    pools: &text-pools
      clean: {}
      shifted: {size: 2000, kinds: *text-edits}
      validation: &text-validation {split: validation, ranked: false}
      validation-shifted: {split: validation, size: 800, kinds: *text-edits, ranked: false}
  tweets-textrnn:
    dataset: tweets
    architecture: textrnn:tokens=40,units=48,word-dropout=0.2
    training: *words
    pools: &plain-pools {clean: {}, validation: *text-validation}
  tweets-bert:
    dataset: tweets-8k
    architecture: bert:model=sentence-transformers/all-MiniLM-L6-v2,frozen=3,dropout=0,tokens=40
    training: &fine-tuning {epochs: 1, batch_size: 32, learning_rate: 0.0003, clip: 1.0}
    note: MiniLM, with its upper three layers tuned for one epoch, stands in for BERT-base.
    most_seeds: 1
    pools: *plain-pools
  imdb-textcnn:
    dataset: imdb
    architecture: textcnn:tokens=512,keep=both,embedding=48,filters=40
    training: &long-texts {epochs: 3, batch_size: 64, learning_rate: 0.004, clip: 1.0}
    note: The network reads up to 512 words of a review.
    reference: *text-reference
    pools: *text-pools
  imdb-textrnn:
    dataset: imdb
    architecture: textrnn:tokens=512,keep=both,embedding=48,units=32
    training: *long-texts
    note: The network reads up to 512 words of a review.
    pools: *plain-pools
  imdb-bert:
    dataset: imdb-100-words
    architecture: bert:model=sentence-transformers/all-MiniLM-L6-v2,frozen=4,dropout=0,tokens=160,keep=both
    training: *fine-tuning
    note: MiniLM, with its upper two layers tuned for one epoch, stands in for BERT-base.
    most_seeds: 1
    pools: *plain-pools
  news-textcnn:
    dataset: ag-news
    architecture: textcnn:tokens=64,filters=48,word-dropout=0.4
    training: &few-texts {epochs: 5, batch_size: 64, learning_rate: 0.005, clip: 1.0}
    pools: *plain-pools
  news-textrnn:
    dataset: ag-news
    architecture: textrnn:tokens=64,units=32,word-dropout=0.4
    training: *few-texts
    reference: *text-reference
    pools: *text-pools
  news-bert:
    dataset: ag-news
    architecture: bert:model=sentence-transformers/all-MiniLM-L6-v2,frozen=3,dropout=0,tokens=48
    training: *fine-tuning
    note: MiniLM, with its upper three layers tuned for one epoch, stands in for BERT-base.
    most_seeds: 1
    pools: *plain-pools

drt:
  subjects:
    tweets-textcnn: Tweets TextCNN
    tweets-textrnn: Tweets TextRNN
    tweets-bert: Tweets BERT
    imdb-textcnn: Reviews TextCNN
    imdb-textrnn: Reviews TextRNN
    imdb-bert: Reviews BERT
    news-textcnn: News TextCNN
    news-textrnn: News TextRNN
    news-bert: News BERT
  in_depth: [tweets-textcnn, tweets-textrnn, tweets-bert]
  diagnosed: [imdb-textcnn, imdb-textrnn, imdb-bert]
  # Of Gini, entropy and the predicted class. Only their ratios matter.
  weights: [[1, 1, 1], [1, 1, 0], [1, 1, 0.3], [1, 1, 10], [1, 0, 1], [0, 1, 1]]
