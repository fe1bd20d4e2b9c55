"""For each line "fonts PATH" or "writer PATH" on standard input, print the seconds that it takes.

The page is decoded beforehand. This uses only names that every release has, so that
``bench.page_speed`` can run it in a Python that has another release installed.
"""

import sys
import timeit

import fwpy

ROUNDS = 3


def jobs():
    fonts = fwpy.FontRecognizer.pretrained()
    writers = fwpy.WriterIdentifier()
    return {
        "fonts": lambda pixels: fonts.analyze(fwpy.Page(pixels)),
        "writer": lambda pixels: writers.transform([fwpy.Page(pixels)]),
    }


def seconds(work, pixels, rounds=ROUNDS):
    return min(timeit.repeat(lambda: work(pixels), number=1, repeat=rounds))


if __name__ == "__main__":
    works = jobs()
    for request in sys.stdin:
        job, path = request.rstrip("\n").split(" ", 1)
        print(seconds(works[job], fwpy.read_page(path).pixels), flush=True)
