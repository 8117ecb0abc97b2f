datasets:
  news: {source: "ag-news:test-only", validation: 10, test: 3000}
  tweets-5k: {source: tweets, validation: 10, test: 5000}
  imdb-short: {source: "imdb:longest=100", validation: 10, test: 2000, note: The reviews have at most 100 words.}
  cifar10-test: {source: cifar10, train: 10, validation: 10, test: 5000, note: The pool is half of the test set.}
  comments: {source: "goemotions:sentiment", train: 10, validation: 10, test: 2000}
  wordnet: {source: wordnet, validation: 10, test: 4000}
  fashion-3k: {source: fashion-mnist, validation: 3000, test: 3000}
  xquad: {source: xquad, validation: 10, test: 800}
  wikigold: {source: wikigold, validation: 10, test: 1200}
  goemotions: {source: goemotions, validation: 10, test: 3000}
  molecules: {source: lipophilicity, validation: 200, test: 1000}
  digits-table: {source: "digits:table", train: 500, validation: 10}
  evouna: {source: evouna, validation: 1, test: 3000}
  nq301: {source: nq301, validation: 1, test: 299}
  kitti: {source: kitti, validation: 1, test: 4144}
  rooms: {source: rooms, validation: 1, test: 83}
  spoken-digits: {source: spoken-digits, validation: 1, test: 598}
  gsm8k: {source: gsm8k, validation: 1, test: 1300}

subjects:
  news-tfidf:
    dataset: news
    model: faultsift.studies.subjects.models:tfidf
    fit: true
    encoder: auto
    pools: &clean {clean: {}}
  tweets-tfidf:
    dataset: tweets-5k
    model: faultsift.studies.subjects.models:tfidf
    fit: true
    encoder: auto
    pools: *clean
  imdb-distilbert:
    dataset: imdb-short
    model: distilbert/distilbert-base-uncased-finetuned-sst-2-english
    classes: &moods [negative, positive]
    encoder: auto
    pools: *clean
  cifar10-published: {dataset: cifar10-test, published: cifar10, encoder: auto, pools: *clean}
  cifar10-vgg16-published: {dataset: cifar10-test, published: cifar10_vgg16, encoder: auto, pools: *clean}
  comments-distilbert:
    dataset: comments
    model: distilbert/distilbert-base-uncased-finetuned-sst-2-english
    classes: *moods
    encoder: auto
    pools: *clean
    note: The model learnt from film reviews, and reads comments from Reddit.
  wordnet-tfidf:
    dataset: wordnet
    model: faultsift.studies.subjects.models:character_tfidf
    fit: true
    encoder: auto
    pools: *clean
  fashion-cnn:
    dataset: fashion-3k
    architecture: lenet5
    training: {epochs: 10, batch_size: 64, learning_rate: 0.005, schedule: one-cycle}
    encoder: auto
    reference: {size: 2000}
    note: Its reference holds 2,000 of its training pictures.
    pools: *clean
  xquad-flan-t5:
    dataset: xquad
    model: google/flan-t5-small
    judge: exact
    max_new_tokens: 32
    encoder: auto
    pools: *clean
  wikigold-ner: {dataset: wikigold, model: dslim/bert-base-NER, judge: exact, encoder: auto, pools: *clean}
  goemotions-tfidf:
    dataset: goemotions
    model: faultsift.studies.subjects.models:multilabel_tfidf
    fit: true
    task: multilabel
    encoder: auto
    pools: *clean
  lipophilicity-lstm:
    dataset: molecules
    architecture: character-lstm
    training: {epochs: 50, batch_size: 32, learning_rate: 0.01, schedule: one-cycle, clip: 1}
    most_seeds: 1
    tolerance: 1.0
    reference: {}
    pools: *clean
  table-boosting:
    dataset: digits-table
    model: faultsift.studies.subjects.models:boosting
    fit: true
    pools: *clean
    note: The table's own features stand in for an encoder's view.
  evouna-gpt4: {dataset: evouna, published: evouna/gpt4, task: verdict, pools: *clean}
  evouna-chatgpt: {dataset: evouna, published: evouna/chatgpt, task: verdict, pools: *clean}
  evouna-gpt35: {dataset: evouna, published: evouna/gpt35, task: verdict, pools: *clean}
  evouna-gpt4-graded: {dataset: evouna, published: evouna/gpt4+grader, task: verdict, pools: *clean}
  evouna-chatgpt-graded: {dataset: evouna, published: evouna/chatgpt+grader, task: verdict, pools: *clean}
  evouna-gpt35-graded: {dataset: evouna, published: evouna/gpt35+grader, task: verdict, pools: *clean}
  nq301-graded: {dataset: nq301, published: nq301/all+grader, task: verdict, pools: *clean}
  kitti-pointrcnn: {dataset: kitti, published: kitti/pointrcnn, task: detection, pools: *clean}
  kitti-rrc: {dataset: kitti, published: kitti/rrc, task: detection, pools: *clean}
  rooms-chairs:
    dataset: rooms
    published: rooms:only=chair/detector
    task: detection
    pools: *clean
    note: Only chairs, the commonest class, count. With all classes, every picture is a fault.
  spoken-digits-whisper:
    dataset: spoken-digits
    model: openai/whisper-tiny
    task: transcript
    normalise: english
    max_new_tokens: 12
    pools: *clean
    note: Whisper is not told that the clips are in English.
  gsm8k-175b: {dataset: gsm8k, published: gsm8k/175b_verification, task: verdict, pools: *clean}

strong:
  subjects:
    - news-tfidf
    - tweets-tfidf
    - imdb-distilbert
    - cifar10-published
    - cifar10-vgg16-published
    - comments-distilbert
    - wordnet-tfidf
    - fashion-cnn
    - xquad-flan-t5
    - wikigold-ner
    - goemotions-tfidf
    - lipophilicity-lstm
    - table-boosting
    - evouna-gpt4
    - evouna-chatgpt
    - evouna-gpt35
    - evouna-gpt4-graded
    - evouna-chatgpt-graded
    - evouna-gpt35-graded
    - nq301-graded
    - gsm8k-175b
    - kitti-pointrcnn
    - kitti-rrc
    - rooms-chairs
    - spoken-digits-whisper
  tuned_on:
    - news-tfidf
    - tweets-tfidf
    - imdb-distilbert
    - cifar10-published
    - cifar10-vgg16-published
    - comments-distilbert
    - fashion-cnn
    - xquad-flan-t5
    - goemotions-tfidf
    - lipophilicity-lstm
    - table-boosting
    - evouna-gpt4
    - evouna-chatgpt
    - evouna-gpt35
    - evouna-gpt4-graded
    - evouna-chatgpt-graded
    - evouna-gpt35-graded
    - kitti-pointrcnn
    - kitti-rrc
    - spoken-digits-whisper
  held_out: [wordnet-tfidf, wikigold-ner, nq301-graded, gsm8k-175b]
  shifted: [comments-distilbert]
  rivals:    # the pools of `subjects` have no validation split, so rivals' settings are chosen with hindsight
    [all, "nns:k=30", "nns:alpha=0.8", "nns:k=30,alpha=0.8", "d-drt-p:k=2", "d-drt-p:k=4", "testrank:k=5"]
  with_reference: [mnist-lenet5, fashion-cnn, tweets-textcnn]
  protocol:       # the leaderboard's, so that the two share their runs
    repeats: 1
    validation: {clean: validation, shifted: validation-shifted, attacked: validation-attacked}
  budgets: [100, 0.1]
