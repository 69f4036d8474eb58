# Sutton and Barto, Reinforcement Learning, 2nd edition, example 3.3, with 2 for a search and 1 for a wait.
discount: gamma
parameters: {alpha: [0, 1], beta: [0, 1]}
transitions:
  high:
    search: {reward: 2, to: {high: alpha, low: 1 - alpha}}
    wait: {reward: 1, to: high}
  low:
    search:
      - {to: low, probability: beta, reward: 2}
      - {to: high, probability: 1 - beta, reward: -3}
    wait: {reward: 1, to: low}
    recharge: {reward: 0, to: high}
