import numpy as np

import fwpy
from fwpy import synth
from fwpy.fonts.clustering import Impressions, cluster_lines
from fwpy.fonts.default import shipped_method


def test_a_known_typeface_is_one_group_in_any_weight_and_capture(fonts, sans, mono, rng):
    def lines(face, scale):
        drawn = (synth.render_line(synth.random_text(10, rng), face, 44) for _ in range(5))
        return [synth.degrade(line, "scanner", rng, scale=scale) for line in drawn]

    bold = sans.with_name("DejaVuSans-Bold.ttf")
    images = lines(sans, 1) + lines(sans, 0.5) + lines(bold, 1) + lines(mono, 1)
    method = shipped_method()
    shapes = [
        Impressions.of(method.encoder, method.head.space, fwpy.prepare_page(x)) for x in images
    ]

    assert len(np.unique(cluster_lines(Impressions.joined(shapes))[:15])) > 1
    assert fonts.cluster(images).tolist() == [0] * 15 + [1] * 5
