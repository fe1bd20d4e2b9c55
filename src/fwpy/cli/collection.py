"""``fwpy writer distances`` and ``fwpy writer export``"""

from pathlib import Path
from typing import Any

import click

from fwpy.cli import options

collection = options.together(
    options.images,
    click.option(
        "--method", default="auto", help="auto, gabor-moments, or another of the paper's."
    ),
    options.keep_print,
    options.batch,
)
_FORMATS = "a .npy file, a .npz file that also names the pages, or a .csv file"


@click.command(cls=options.Command)
@click.option("-o", "--output", type=options.OUTPUT, help=f"Write the matrix as {_FORMATS}.")
@click.option("--rerank/--no-rerank", default=True, help="Use the collection's neighbour graph.")
@collection
def distances(rerank: bool, method: str, keep_print: bool, **chosen: Any) -> None:
    """The distance between every two pages, re-ranked and using no labels.

    IMAGES are files, folders or manifests. Rows and columns are in their order.
    """
    from fwpy.cli.matrices import PageMatrix
    from fwpy.writers.collection import check_matrix_size, distance_matrix
    from fwpy.writers.model import WriterModel

    steps = WriterModel(method, keep_print=keep_print).steps
    job = PageMatrix(**chosen, name="distances")
    check_matrix_size(len(job.pages))
    job.write(distance_matrix(steps.encoder, job.described(steps), rerank))


@click.command(cls=options.Command)
@click.option(
    "-o", "--output", type=options.OUTPUT, required=True, help=f"Write them as {_FORMATS}."
)
@collection
def export(output: Path, method: str, keep_print: bool, **chosen: Any) -> None:
    """Export each page's descriptor, as a row of numbers.

    IMAGES are files, folders or manifests. The rows are in their order.
    """
    from fwpy.cli.matrices import PageMatrix
    from fwpy.writers.collection import vector_table
    from fwpy.writers.model import WriterModel

    steps = WriterModel(method, keep_print=keep_print).steps
    job = PageMatrix(**chosen, output=output, name="descriptors", prefix="d")
    job.write(vector_table(steps.encoder, job.described(steps)))
