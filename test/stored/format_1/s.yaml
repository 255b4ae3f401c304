title: A small study
steps: 20
trials: 4
policies: [ucb, ucl]
