# Gymnasium's slippery FrozenLake, with no limit on steps. The value is the chance of reaching G.
discount: 1
grid:
  map: |
    S . . .
    . H . H
    . . . H
    H . . G
  cells: {H: 0, G: 1}
  slip: 2/3
  labels: numbers
  actions: [left, down, right, up]
