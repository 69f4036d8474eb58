version: 1
discount: 1
objective: min
start: a
terminal: [end]
transitions:
  a:
    wait: {cost: 0, to: {a: 1}}
    go: {cost: -1, to: {b: 1/2, end: 1/2}}
  b:
    back:
    - {to: a, probability: 1/3, cost: -2}
    - {to: end, probability: 2/3, cost: 1}
