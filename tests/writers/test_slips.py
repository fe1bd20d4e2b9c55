import pytest

import fwpy


def test_a_questioned_page_is_no_evidence_for_itself(writers, examples):
    questioned, other = examples / "questioned.png", examples / "writers/hand-a/1.png"
    alone = writers.verify(questioned, other).log10_lr
    assert writers.verify(questioned, [other, questioned]).log10_lr == alone < 0


def test_forgotten_labels_are_an_error(examples):
    with pytest.raises(fwpy.InputError, match="fit needs labels"):
        fwpy.WriterIdentifier().fit([examples / "questioned.png"])


def test_a_folder_is_pointed_to_read_dataset(writers, examples):
    with pytest.raises(fwpy.FileError, match="read_dataset"):
        writers.cluster(examples / "writers")


def test_a_query_refused_for_its_method_writes_nothing(writers, examples, tmp_path):
    writers.save(tmp_path / "g")
    before = (tmp_path / "g").read_bytes()
    bound = fwpy.WriterIdentifier.open(tmp_path / "g").set_params(method="said")
    with pytest.raises(fwpy.InputError, match="call fit"):
        bound.predict(examples / "questioned.png")
    assert (tmp_path / "g").read_bytes() == before
    assert bound.set_params(method="auto").identify(examples / "questioned.png").label == "hand-b"


def test_the_method_is_free_until_the_first_sample(examples, tmp_path):
    query, model = examples / "questioned.png", fwpy.WriterIdentifier("mistyped")
    with pytest.raises(fwpy.InputError, match="method must"):
        model.fit(query, "a")
    assert len(model.set_params(method="auto").enroll(query, "a").list()) == 1
    fwpy.WriterIdentifier.open(tmp_path / "g").set_params(method="said").fit(query, "a")
    assert fwpy.WriterIdentifier.load(tmp_path / "g").method == "said"


@pytest.mark.filterwarnings("ignore:distance does not apply")
def test_parameters_set_after_fitting_are_saved(writers, tmp_path):
    writers.set_params(distance="weighted-euclidean", keep_print=1).save(tmp_path / "g")
    loaded = fwpy.WriterIdentifier.load(tmp_path / "g")
    assert (loaded.distance, loaded.keep_print) == ("weighted-euclidean", True)
