# Each kind of attention with each position encoding; the cycle encoding is the paper's own.
source: Zeng and Shang, AAAI 2025, Table 3, on E-Gait
model: GaitCycFormer
set: {model.covariance_streams: []}
rows:
  two-level attention, cycle encoding:
    set: {model.attention: cycle, model.encoding: paper}
    published: {accuracy: 86.3}
  two-level attention, vanilla encoding:
    set: {model.attention: cycle, model.encoding: vanilla}
    published: {accuracy: 85.3}
  two-level attention, no encoding:
    set: {model.attention: cycle, model.encoding: null}
    published: {accuracy: 84.5}
  vanilla attention, cycle encoding:
    set: {model.attention: vanilla, model.encoding: paper}
    published: {accuracy: 84.6}
  vanilla attention, vanilla encoding:
    set: {model.attention: vanilla, model.encoding: vanilla}
    published: {accuracy: 83.2}
  vanilla attention, no encoding:
    set: {model.attention: vanilla, model.encoding: null}
    published: {accuracy: 82.6}
