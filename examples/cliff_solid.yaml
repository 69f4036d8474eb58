# The cliff example with no slipping.
discount: 9/10
grid:
  map: |
    . . . . . .
    . # . # . .
    . # a . . b
    S . . . . .
    C C C C C C
  cells: {a: 1, b: 10, C: -10}
