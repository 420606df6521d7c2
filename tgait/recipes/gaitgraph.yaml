# A baseline: GaitGraph, on the batches that the identity recipe gives Att-CFEN.
base: identity
model:
  name: GaitGraph
# The blends, their learning rate and the margin are for a cosine classifier.
blends: 0
optimizer: {lr: 3.0e-3}
loss: {logit_margin: 0}
