# The forest example of pymdptoolbox: wait for older trees, at the risk of a fire, or cut.
discount: 9/10
transitions:
  0:
    wait: {reward: 0, to: {0: 1/10, 1: 9/10}}
    cut: {reward: 0, to: 0}
  1:
    wait: {reward: 0, to: {0: 1/10, 2: 9/10}}
    cut: {reward: 1, to: 0}
  2:
    wait: {reward: 4, to: {0: 1/10, 2: 9/10}}
    cut: {reward: 2, to: 0}
