# A policy from a file, beside two built-in ones. Files are named from this file's folder.
title: Epsilon-greedy
steps: 300
trials: 100
policies:
  - adaptive_ucl
  - ucl
  - policy: epsilon_greedy.py:epsilon_greedy
    options: {epsilon: [0.05, 0.2]}
