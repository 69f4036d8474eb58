# The 4x3 world of Russell and Norvig, Artificial Intelligence, 3rd edition, figure 17.3.
discount: 1
grid:
  map: |
    . . . G
    . # . P
    S . . .
  cells: {G: 1, P: -1}
  slip: 0.2
  step: -0.04
  pay: exit
  labels: xy
  actions: [N, S, E, W]
