"""From a page to its lines: where each lies, which way it runs, and its ink."""
