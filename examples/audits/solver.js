// Value iteration, for: exactmdp audit --command 'node examples/audits/solver.js'
// An argument caps the sweeps. Pass 1000 to see what the audit makes of that.
const maxSweeps = Number(process.argv[2] ?? Infinity);

// P[a][s][t] is a probability. R[s][a] is a reward, or null where state s lacks action a.
function solve({ P, R, discount }) {
  let values = R.map(() => 0);
  const qValues = (s) =>
    R[s].map((reward, a) =>
      reward === null ? -Infinity : reward + discount * P[a][s].reduce((sum, p, t) => sum + p * values[t], 0),
    );
  for (let sweep = 0; sweep < maxSweeps; sweep++) {
    const next = R.map((_, s) => Math.max(...qValues(s)));
    const change = Math.max(...next.map((value, s) => Math.abs(value - values[s])));
    values = next;
    if (discount * change <= 1e-7 * (1 - discount)) break;
  }
  const policy = R.map((_, s) => qValues(s)).map((q) => q.indexOf(Math.max(...q)));
  return { values, policy };
}

require("node:readline")
  .createInterface({ input: process.stdin })
  .on("line", (line) => console.log(JSON.stringify(solve(JSON.parse(line)))));
