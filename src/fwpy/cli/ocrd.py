"""The ``ocrd-fwpy-font`` command, whose options are OCR-D's own."""

import sys
from typing import Any

import click

from fwpy.errors import FwpyError


def main() -> None:
    try:
        _command()()
    except FwpyError as error:
        sys.exit(f"ocrd-fwpy-font: {error}")


def _command() -> click.Command:
    from fwpy.ocr.processor import FontProcessor  # first, because it says what to install

    # isort: split
    from ocrd.decorators import ocrd_cli_options, ocrd_cli_wrap_processor

    def run(**options: Any) -> None:
        ocrd_cli_wrap_processor(FontProcessor, **options)

    return click.command()(ocrd_cli_options(run))
