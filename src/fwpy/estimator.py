"""The error of an estimator that has not been fitted, which scikit-learn must recognise."""

from sklearn.exceptions import NotFittedError

from fwpy.errors import InputError


class UntaughtError(InputError, NotFittedError):
    """A model was asked before it was taught anything."""
