"""The writer model as a scikit-learn estimator."""

from sklearn.base import BaseEstimator, ClassifierMixin

from fwpy.estimator import UntaughtError
from fwpy.writers.model import WriterModel


class WriterIdentifier(WriterModel, ClassifierMixin, BaseEstimator):
    """Who wrote this page?

    Parameters
    ----------
    method : "auto", or one of the writer paper's: "gabor-moments" (its own), "gabor-energy",
        "fourier-gabor", "symmetric-gabor", "sigmoidal-gabor", "said" or "cooccurrence". Wavelengths
        in pixels may follow, as in "gabor-moments:2.8,4.2". A ``Method`` of your own also serves.
    distance : for the paper's methods, "chi2" or "weighted-euclidean".
    keep_print : judge all the text; by default print and stamps are left out.
    n_jobs : threads for batches of images.

    >>> writers = WriterIdentifier().fit(fwpy.read_dataset("examples/writers"))
    >>> writers.identify("examples/questioned.png").label
    'hand-b'
    """

    _UNTAUGHT = UntaughtError
