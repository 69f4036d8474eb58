# The 4x3 world of Russell and Norvig, 3rd edition, figure 17.2, with the reward of a step left as the symbol r.
discount: 1
parameters: {r: "[-2, 0)"}
grid:
  map: |
    . . . G
    . # . P
    S . . .
  cells: {G: 1, P: -1}
  slip: 0.2
  step: r
  pay: exit
  labels: xy
  actions: [N, S, E, W]
