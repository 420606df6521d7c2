# What displacement and sway add to the joints' positions. The figure is a bar chart, whose values
# the text does not give; its higher bars are the whole model's.
source: the Att-CFEN paper, Figure 6 and Table 2, on CASIA-B
model: AttCFEN
set: {model.posture_streams: [], blends: 0}
rows:
  position, displacement and sway:
    set: {model.streams: [position, displacement, sway]}
    published: {rank1: 87.6, NM: 93.0, BG: 87.2, CL: 82.5}
  position only:
    set: {model.streams: [position]}
