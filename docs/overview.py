"""Draw the README's picture from the answers of the demo's two models.

After ``tgait demo``, run ``python docs/overview.py runs/demo docs/overview.png``.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import tgait
from tgait.datasets import SyntheticWalks
from tgait.inference import Gallery
from tgait.plotting.contacts import draw_contacts
from tgait.plotting.scene import Scene
from tgait.plotting.style import FAINT, INK, LEFT, MUTED

run, picture = map(Path, sys.argv[1:])
EACH = 8
ROW, STRIDE, EMOTION, IDENTITY = 1.35, (1.5, 6.0), 7.7, 10.1  # in a walker's heights

# Neither model has seen these people. Their first walks differ in style. The last is not enrolled.
walks = SyntheticWalks(people=4, walks_each=EACH, seconds=3, silhouettes=True, seed=1)
shown = [walks[EACH * person] for person in range(4)]
names = ["person A", "person B", "person C"]
emotion = tgait.load(run / "model")
with tempfile.TemporaryDirectory() as scratch:
    gallery = Gallery(Path(scratch, "people.db"), tgait.load(run / "identity" / "model"))
    for person, name in enumerate(names):
        gallery.enroll(name, [walks[EACH * person + n] for n in range(1, EACH)])
    matches = gallery.identify(shown)

figure = Figure((12.2, 6.3), dpi=130, facecolor="white")
axes = figure.add_axes((0, 0, 1, 1), xlim=(-0.2, 12.0), ylim=(-5.6, 0.7), autoscale_on=False)
axes.set_axis_off()
for x, heading, caption in (
    (0, "A walk, cut at its heel strikes", "synthetic people whom neither model has seen"),
    (EMOTION - 0.7, "Emotion", "GaitCycFormer"),
    (IDENTITY, "Identity", f"Att-CFEN, within {matches[0].threshold or 0:.2f}"),
):
    axes.text(x, 0.33, heading, color=INK, size=15, weight="bold")
    axes.text(x, 0.08, caption, color=MUTED, size=11)

rows = zip(shown, [*names, "not enrolled"], emotion.predict(shown).tolist(), matches, strict=True)
for row, (walk, name, probabilities, match) in enumerate(rows):
    floor = -ROW * row - 1.2
    axes.text(
        0, floor + 0.45, f"{name},\n{walks.classes[walk.y]}", color=MUTED, size=11, va="center"
    )

    walk.silhouette = walk.image_pose = None
    scene = Scene(walk)
    stride = tuple(scene.cycles.stride_spans[0][0])
    axes.hlines(floor, STRIDE[0] - 0.4, STRIDE[1] + 0.4, FAINT, lw=1, zorder=0)
    for time, x in np.linspace((stride[0], STRIDE[0]), (stride[1], STRIDE[1]), 7):
        scene.draw(axes, time, x, floor, weight=2.2)
    draw_contacts(axes, scene.cycles, stride, STRIDE, floor)

    for line, (label, share) in enumerate(zip(emotion.classes, probabilities, strict=True)):
        y, best = floor + 0.8 - 0.23 * line, share == max(probabilities)
        style = {"color": INK if best else MUTED, "size": 11, "va": "center"}
        axes.text(EMOTION - 0.7, y, label, **style)
        axes.barh(y, 1.4 * share, 0.15, EMOTION, color=LEFT if best else FAINT)
        axes.text(EMOTION + 1.4 * share + 0.06, y, f"{share:.0%}", **style)

    axes.text(IDENTITY, floor + 0.5, match.name or "unknown", color=INK, size=14)
    nearest = f"{match.distance:.2f} from {match.ranking[0].name}"
    axes.text(IDENTITY, floor + 0.25, nearest, color=MUTED, size=10)

figure.savefig(picture)
