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
    method : str or Method, default "auto"
        "auto"; the font paper's "wavelet", or "wavelet:db4" for another wavelet; its predecessor
        "sobel-roberts"; or a ``Method`` of your own.
    final_estimator : {"svm", "rbf"}, default "svm"
        The last classifier of the papers' methods.
    n_jobs : int or None, default 1
        Threads for batches of images; −1 is one for each core.

    Examples
    --------
    >>> import fwpy
    >>> fonts = fwpy.FontRecognizer.pretrained()
    >>> fonts.analyze(fwpy.examples.path("page.png")).lines[1].family
    'Nazanin'
    """

    _UNTAUGHT = UntaughtError
