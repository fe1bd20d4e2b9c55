"""The writer model as a scikit-learn estimator."""

from sklearn.base import BaseEstimator, ClassifierMixin

from fwpy.estimator import UntaughtError
from fwpy.writers.model import WriterModel


class WriterIdentifier(WriterModel, ClassifierMixin, BaseEstimator):
    """Who wrote this page? A gallery of known writers, and the questions that it answers.

    Parameters
    ----------
    method : str or Method, default "auto"
        "auto", or one of the writer paper's: "gabor-moments" (its own), "gabor-energy",
        "fourier-gabor", "symmetric-gabor", "sigmoidal-gabor", "said" or "cooccurrence". Wavelengths
        in pixels may follow, as in "gabor-moments:2.8,4.2". A ``Method`` of your own also serves.
    distance : {"chi2", "weighted-euclidean"}, default "chi2"
        How the paper's methods compare two pages.
    keep_print : bool, default False
        Judge all the text. By default print and stamps are left out.
    n_jobs : int or None, default 1
        The threads for a batch of images. −1 uses every core.

    Examples
    --------
    >>> import fwpy
    >>> writers = fwpy.WriterIdentifier().fit(fwpy.read_dataset(fwpy.examples.path("writers")))
    >>> writers.identify(fwpy.examples.path("questioned.png")).label
    'hand-b'
    """

    _UNTAUGHT = UntaughtError
