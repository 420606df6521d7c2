# A baseline: GaitGraph, trained as the identity recipe trains Att-CFEN.
base: identity
model:
  name: GaitGraph
loss: {logit_margin: 0}  # That margin is for a cosine classifier.
