# A lecture example: a slippery grid beside a cliff. Entering a, b or C pays and ends the episode.
discount: 9/10
grid:
  map: |
    . . . . . .
    . # . # . .
    . # a . . b
    S . . . . .
    C C C C C C
  cells: {a: 1, b: 10, C: -10}
  slip: 1/5  # 1/10 to each side
