"""Made-up photographs of pages, with the truth about each pixel, to train the segmenter on.

Lines are cut from ``ribbons`` of real or rendered writing and set on a ``sheet``, which is bent
into the ``view``. ``surfaces`` and ``marks`` supply all that is not writing, ``scene`` puts the
layers together, and ``camera`` spoils the result.
"""
