# Any labels, from a folder of recordings with a labels.csv: a small GaitCycFormer for a CPU.
data:
  name: WalkFolder
model:
  name: GaitCycFormer
  streams: [position, direction, velocity, log_speed, log_acceleration]
  backbone: [32]
  blocks: [32]
  heads: 2
  kernel_size: 5
  dropout: 0.3
  covariance_streams: [direction, velocity]
transforms:
  - name: FillGaps
  - name: SegmentCycles
  - name: CanonicalPose
  - {name: ResampleFrames, fps: 12}
  - {name: AddStreams, streams: [velocity]}
  - name: TrimStanding
augment:
  - {name: RandomCrop, frames: 24}
  - name: RandomMirror
  - {name: RandomAffine, turn: 10, tilt: 3, stretch: 0.1}
  - {name: RandomJitter, noise: 0.02, vary: true, offset: 0.01}
views:
  - {name: RandomMirror, p: 1}
window: 48
batches: {size: 16, per_epoch: 20, balance: 0.5}
optimizer: {lr: 3.0e-3, weight_decay: 0.05, warmup: 0.1}
loss: {smoothing: 0.1}
validation: {folds: 3}
trainer: {max_epochs: 14}
