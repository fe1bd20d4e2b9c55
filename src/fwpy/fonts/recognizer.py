"""The font model as a scikit-learn estimator."""

from sklearn.base import BaseEstimator, ClassifierMixin

from fwpy.estimator import UntaughtError
from fwpy.fonts.model import FontModel


class FontRecognizer(FontModel, ClassifierMixin, BaseEstimator):
    """Which font is this printed in?

    :meth:`pretrained` knows the shipped fonts and can be extended; ``fit`` learns from your own
    scans alone, and from unlabelled ones too.

    Parameters
    ----------
    method : "auto"; the font paper's "wavelet", or "wavelet:db4" for another wavelet; or its
        predecessor "sobel-roberts". A ``Method`` of your own also serves.
    final_estimator : for the paper's methods, "svm" or "rbf".
    n_jobs : threads for batches of images.

    >>> fonts = FontRecognizer.pretrained()
    >>> fonts.analyze("examples/page.png").lines[1].family
    'Nazanin'
    """

    _UNTAUGHT = UntaughtError
