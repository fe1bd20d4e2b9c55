"""The font figures of docs/accuracy-fonts.md.

python -m bench.fonts DATA [known] [unknown] [self-training] [other-fonts] [clustering]

DATA holds fonts/, text/, printed/ and handwriting/. Set FWPY_CACHE to the training script's cache,
which the section "unknown" refits from. Pillow must have Raqm, as the second rasteriser.
"""

import numpy as np

import fwpy
from bench.books import clustering, other_fonts, self_training
from bench.documents import training
from bench.lines import best, by_design, office_scan, refused, rendered
from bench.tables import balanced, calibration_error, each, run_sections, table
from fwpy.fonts.default import font_method
from fwpy.fonts.specimens import draw_specimen
from fwpy.synth import load_faces
from fwpy.synth.degrade import compress, rule, shade, skew
from fwpy.weights import load_weights
from scripts import corpus, train_fonts
from scripts.fonts.designs import design
from scripts.fonts.rendered import all_variants

SPOILERS = {
    "as cut": lambda pixels, _: pixels,
    "200 dpi office scan": office_scan,
    "skewed 4°": lambda pixels, _: skew(pixels, 4),
    "shadowed": shade,
    "ruled": lambda pixels, _: rule(pixels, int(0.8 * len(pixels))),
    "JPEG at quality 30": lambda pixels, _: compress(pixels, 30),
}


def paper_models(data):
    """The papers' methods, trained on lines of every shipped face."""
    rng, prose, samples = np.random.default_rng(0), corpus.Prose(data / "text"), []
    for variant in all_variants(load_faces(data / "fonts")):
        if (variant.face.bold, variant.face.italic) == (variant.bold, variant.italic):
            lines = (draw_specimen(prose.draw(10, rng), variant, rng).pixels for _ in range(40))
            samples += [fwpy.Sample(pixels, design(variant.face)) for pixels in lines]
    samples = [sample for sample in samples if fwpy.prepare_page(sample).lines]
    names = "wavelet", "sobel-roberts"
    return {name: fwpy.FontRecognizer(name, n_jobs=-1).fit(samples) for name in names}


def pdf_lines(data, peers):
    model = fwpy.FontRecognizer.pretrained()
    samples = fwpy.read_dataset(data / "printed/pdf_lines/manifest.csv")
    truth = np.array([model.names().find(sample.label) or "" for sample in samples])
    bold = [sample.columns["style"] == "Bold" for sample in samples]
    points = np.array([float(sample.columns["size_pt"]) for sample in samples])
    rows = []
    for name, spoil in SPOILERS.items():
        dpi = 200 if spoil is office_scan else 300
        pages = [fwpy.Page(spoil(s.read().pixels, seed), dpi) for seed, s in enumerate(samples)]
        results = each(model.identify, pages)
        right, unnamed = best(results) == truth, refused(results)
        sized = np.abs(np.array([result.size_pt or 0 for result in results]) / points - 1) <= 0.1
        stated = [result.candidates[0].probability for result in results if result.status == "ok"]
        row = {
            "Lines": name,
            "Top-1": right.mean(),
            "Bold": balanced(bold, [bool(result.bold) for result in results]),
            "Size": sized.mean(),
            "Refused": unnamed.mean(),
            "Calibration error": calibration_error(stated, right[~unnamed]),
        }
        for method, peer in peers.items() if len(rows) < 2 else ():
            row[method] = (best(map(peer.identify, pages)) == truth).mean()
        rows.append(row)
    table(f"PDF lines ({len(truth)} in {len(set(truth))} designs)", rows)


def other_rasteriser(data, peers):
    model, rows = fwpy.FontRecognizer.pretrained(), []
    for words, scanned in ((10, False), (10, True), (4, False), (2, False), (1, False)):
        faces, images, sizes = rendered(data, words, scanned)
        truth, results = np.array([design(face) for face in faces]), each(model.identify, images)
        judged = np.array([result.status != "too-little-text" for result in results])
        italic = np.array([[f.italic, bool(r.italic)] for f, r in zip(faces, results, strict=True)])
        sized = np.abs(np.array([result.size_px or 0 for result in results]) / sizes - 1) <= 0.1
        row = {
            "Words": f"{words}{', scanned' * scanned}",
            "Top-1": by_design(truth, best(results) == truth),
            "Italic": balanced(*italic[judged].T),
            "Size": sized[judged].mean(),
            "Refused": refused(results)[judged].mean(),
            "Too little": 1 - judged.mean(),
        }
        for method, peer in peers.items() if words == 10 else ():
            row[method] = by_design(truth, best(map(peer.identify, images)) == truth)
        rows.append(row)
    table("FreeType renders of unseen text", rows)


def known_fonts(data):
    peers = paper_models(data)
    pdf_lines(data, peers)
    other_rasteriser(data, peers)


def refusals(model, left_out, faces, images):
    truth = np.array([design(face) for face in faces])
    unnamed = refused(each(model.identify, images))
    out = np.isin(truth, left_out)
    return by_design(truth[out], unnamed[out]), by_design(truth[~out], unnamed[~out])


def after_adding(model, left_out, faces, images):
    """A font that is merged with another design counts as wrong."""
    truth = np.array([design(face) for face in faces])
    out = np.isin(truth, left_out)
    before = best(each(model.identify, images)) == truth
    model.add_fonts(dict.fromkeys(face.path for face in faces if design(face) in left_out))
    designs = {face.family: design(face) for face in faces}
    results = each(model.identify, images)
    right = np.array([designs.get(label, label) for label in best(results)]) == truth
    lost = by_design(truth[~out], before[~out]) - by_design(truth[~out], right[~out])
    return by_design(truth[out], right[out]), refused(results)[out].mean(), lost


def unknown_fonts(data):
    """Each third of the designs is left out of the projection, prototypes and calibration."""
    statistics = training(data)[1]
    names = np.unique([design(face) for face in load_faces(data / "fonts")])
    sets = {"clean": rendered(data, 10)[:2], "scanned": rendered(data, 10, scanned=True)[:2]}
    counts, adding = {name: [] for name in sets}, []
    for fold in range(3):
        left_out = tuple(names[fold::3])
        weights = load_weights("fonts") | train_fonts.fit_fonts(statistics, designs=left_out)
        weights |= train_fonts.fit_odds(statistics, designs=left_out)
        model = fwpy.FontRecognizer.pretrained(font_method(weights))
        for name, own in sets.items():
            counts[name].append(refusals(model, left_out, *own))
        adding.append(after_adding(model, left_out, *sets["scanned"]))
    rows = [[name, *np.mean(own, 0)] for name, own in counts.items()]
    table("Designs left out of training", rows, ["Lines", "Theirs refused", "Known refused"])
    header = ["Top-1", "Refused", "Points that the others lose"]
    table("The same designs added from their files", [np.mean(adding, 0)], header)
    handwritten(data)


def handwritten(data):
    model, rows = fwpy.FontRecognizer.pretrained(), []
    for name in ("ahawp", "pohdb", "csafe"):
        pages = each(model.analyze, corpus.hands(data / "handwriting", name)[2::3])
        lines = [line for page in pages for line in page.lines]
        rows.append({"Set": name, "Refused": refused(lines).mean()})
    table("Handwritten lines", rows)


if __name__ == "__main__":
    shipped = {"known": known_fonts, "unknown": unknown_fonts}
    run_sections(
        shipped
        | {"self-training": self_training, "other-fonts": other_fonts, "clustering": clustering}
    )
