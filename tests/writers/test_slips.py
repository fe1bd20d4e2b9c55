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
