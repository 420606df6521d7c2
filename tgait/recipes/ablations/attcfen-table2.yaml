# What each branch and each attention module adds. The paper's list of experiments has the two rows
# without attention the other way round; these follow the gains that its text reports.
source: the Att-CFEN paper, Table 2, on CASIA-B
model: AttCFEN
set: {model.posture_streams: [], blends: 0}
rows:
  whole model:
    set: {model.inputs: [pose, silhouette], model.jcam: true, model.lcam: true, model.fam: true}
    published: {rank1: 87.6, NM: 93.0, BG: 87.2, CL: 82.5}
  no FAM:
    set: {model.inputs: [pose, silhouette], model.jcam: true, model.lcam: true, model.fam: false}
    published: {rank1: 86.0, NM: 91.8, BG: 85.3, CL: 80.8}
  JCFEN alone:
    set: {model.inputs: [pose], model.jcam: true}
    published: {rank1: 82.3, NM: 91.5, BG: 85.2, CL: 70.1}
  JCFEN without JCAM:
    set: {model.inputs: [pose], model.jcam: false}
    published: {rank1: 80.8, NM: 89.2, BG: 84.7, CL: 68.6}
  LCFEN alone:
    set: {model.inputs: [silhouette], model.lcam: true}
    published: {rank1: 77.4, NM: 89.0, BG: 74.5, CL: 68.7}
  LCFEN without LCAM:
    set: {model.inputs: [silhouette], model.lcam: false}
    published: {rank1: 76.1, NM: 87.3, BG: 73.8, CL: 67.3}
