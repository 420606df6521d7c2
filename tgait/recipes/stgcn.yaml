# A baseline: a small ST-GCN, trained as the emotion recipe trains GaitCycFormer.
base: emotion
model:
  name: STGCN
  streams: [position, direction, velocity, log_speed, log_acceleration]
  widths: [32, 32, 64]
  kernel_size: 5
