version: 1
discount: 9/10
objective: min
transitions:
  0:
    keep: {cost: 0, to: {0: 7/10, 1: 1/5, 2: 1/10}}
    replace: {cost: 4000, to: {0: 7/10, 1: 1/5, 2: 1/10}}
  1:
    keep: {cost: 1000, to: {1: 3/5, 2: 3/10, 3: 1/10}}
    replace: {cost: 4000, to: {0: 7/10, 1: 1/5, 2: 1/10}}
  2:
    keep: {cost: 3000, to: {2: 1/2, 3: 1/2}}
    replace: {cost: 4000, to: {0: 7/10, 1: 1/5, 2: 1/10}}
  3:
    keep: {cost: 6000, to: {3: 1}}
    replace: {cost: 4000, to: {0: 7/10, 1: 1/5, 2: 1/10}}
