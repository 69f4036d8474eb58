# A textbook machine-replacement problem. The state is the machine's condition, from 0 (new) to 3 (broken).
# Replacing costs 4000, and the machine then wears as a new one does in that same period.
discount: 9/10
objective: min
transitions:
  0:
    keep: {cost: 0, to: &new {0: 0.7, 1: 0.2, 2: 0.1}}
    replace: {cost: 4000, to: *new}
  1:
    keep: {cost: 1000, to: {1: 0.6, 2: 0.3, 3: 0.1}}
    replace: {cost: 4000, to: *new}
  2:
    keep: {cost: 3000, to: {2: 0.5, 3: 0.5}}
    replace: {cost: 4000, to: *new}
  3:
    keep: {cost: 6000, to: {3: 1}}
    replace: {cost: 4000, to: *new}
