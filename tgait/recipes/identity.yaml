# People, from a folder of recordings whose labels.csv names them: a small Att-CFEN for a CPU.
# It trains the branches that the recordings feed: poses (2D or 3D), silhouettes or both.
task: identify
data:
  name: WalkFolder
model:
  name: AttCFEN
  streams: [[position, bone, bone_length, direction, velocity, log_speed]]
  temporal: conv
  kernel_size: 5
  pool_joints: false  # The mean over joints would hide which bone is the long one.
  image_widths: [16, 32, 64]
  # With a few dozen people, these two gates learn who is who by heart and harm new people's scores.
  lcam: false
  fam: false
  joint_share: 0.15
  cosine: true
optimizer: {lr: 3.0e-3, weight_decay: 0.05, warmup: 0.1}
loss: {smoothing: 0.1}
window: 30
whitening: 0.3
trainer: {max_epochs: 20}
when:
  pose+no silhouette:
    model:
      stream_widths: []
      joined_widths: [128]
      embedding: 64
      regions: true
      region_weights: [2, 1, 2, 1]
      posture_streams: [position, bone_length, direction]
    blends: 11
    optimizer: {lr: 1.0e-2}
    loss: {logit_margin: 5.6}
    trainer: {max_epochs: 40}
    transforms:
      - &fill {name: FillGaps}
      - &cycles {name: SegmentCycles}
      - &canonical {name: CanonicalPose, keep_size: true, heading: stride, front: legs}
      - &resample {name: ResampleFrames, fps: 15}
      - &velocity {name: AddStreams, streams: [velocity]}
      - &trim {name: TrimStanding}
    augment:
      - {name: RandomCrop, frames: 16}
      - &mirror {name: RandomMirror}
      - &turn {name: RandomAffine, turn: 5, tilt: 3}
    views: &views [{name: RandomMirror, p: 1}]
    batches: {size: 32, walks_each: 2, per_epoch: 200}
  silhouette:
    transforms:
      - *resample
      - &face {name: FaceOneWay}
      - &align {name: AlignSilhouettes}
    augment:
      - &crop {name: RandomCrop, frames: 8}
      - &warp {name: RandomAffineSilhouettes, degrees: 4, stretch: 0.08, shift: 1.5, p: 0.8}
      - &erase {name: RandomEraseSilhouettes}
    batches: {size: 16, walks_each: 2, per_epoch: 60}
  pose+silhouette:
    model: {stream_widths: [32], joined_widths: [32]}
    transforms: [*fill, *cycles, *canonical, *resample, *velocity, *trim, *face, *align]
    augment: [*crop, *warp, *erase, *mirror, *turn]
    views: *views
