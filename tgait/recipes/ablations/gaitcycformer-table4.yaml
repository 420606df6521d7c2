# Fewer frames, drawn evenly or at random. The paper's 120 and 48 of 240 are shares here, so that
# they suit walks of any length. Its TCN scores what its baseline does, and is taken to be that.
source: Zeng and Shang, AAAI 2025, Table 4, on E-Gait
model: GaitCycFormer
set: {model.covariance_streams: []}
rows:
  GaitCycFormer, all frames:
    published: {accuracy: 86.3}
  GaitCycFormer, half:
    then: &half [{name: SampleFrames, frames: 0.5}]
    published: {accuracy: 84.6}
  GaitCycFormer, a random half:
    then: &random-half [{name: SampleFrames, frames: 0.5, random: true, seed: 0}]
    published: {accuracy: 84.8}
  GaitCycFormer, a fifth:
    then: &fifth [{name: SampleFrames, frames: 0.2}]
    published: {accuracy: 83.7}
  GaitCycFormer, a random fifth:
    then: &random-fifth [{name: SampleFrames, frames: 0.2, random: true, seed: 0}]
    published: {accuracy: 83.6}
  TCN, all frames:
    set: &tcn {model.blocks: []}
    published: {accuracy: 79.8}
  TCN, half:
    set: *tcn
    then: *half
    published: {accuracy: 78.8}
  TCN, a random half:
    set: *tcn
    then: *random-half
    published: {accuracy: 74.5}
  TCN, a fifth:
    set: *tcn
    then: *fifth
    published: {accuracy: 78.2}
  TCN, a random fifth:
    set: *tcn
    then: *random-fifth
    published: {accuracy: 71.8}
