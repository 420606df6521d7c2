# What the GTT blocks, and each of their two transformers, add.
source: Zeng and Shang, AAAI 2025, Table 2, on E-Gait
model: GaitCycFormer
set: {model.covariance_streams: []}
rows:
  whole model:
    set: {model.intra: true, model.inter: true}
    published: {accuracy: 86.3}
  no inter-cycle transformer:
    set: {model.intra: true, model.inter: false}
    published: {accuracy: 83.6}
  no intra-cycle transformer:
    set: {model.intra: false, model.inter: true}
    published: {accuracy: 83.2}
  no GTT blocks:
    set: {model.blocks: []}
    published: {accuracy: 79.8}
