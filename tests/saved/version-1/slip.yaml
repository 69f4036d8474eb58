version: 1
discount: 9/10
objective: max
parameters: {p: '[0, 1)'}
grid:
  map: |
    S~G
    #.P
  cells:
    G: 1
    P: -1
    ~: {reward: -1/2, ends: false}
  slip: p
  step: 0
  pay: exit
  labels: xy
  actions: [up, right, down, left]
