# The racing car of Berkeley's CS188 textbook, sections 4.1 to 4.4.
discount: 1/2
start: cool
terminal: [overheated]
transitions:
  cool:
    slow: {reward: 1, to: {cool: 1}}
    fast: {reward: 2, to: {cool: 1/2, warm: 1/2}}
  warm:
    slow: {reward: 1, to: {cool: 1/2, warm: 1/2}}
    fast: {reward: -10, to: {overheated: 1}}
