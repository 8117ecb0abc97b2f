repair:
  trials:
    - subject: digits-lenet1
      pool: attacked
      retraining: {replay: 64, training: {epochs: 1, batch_size: 32, learning_rate: 0.003}}
