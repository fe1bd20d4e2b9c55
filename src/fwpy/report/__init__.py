"""Things to look at: overlays as pictures, and reports as one self-contained HTML page."""

from fwpy.report.document import Report, open_report
from fwpy.report.fonts import font_overlay, font_section
from fwpy.report.hands import hands_overlay, hands_section
from fwpy.report.writers import verification_section, writer_section

__all__ = [
    "Report",
    "font_overlay",
    "font_section",
    "hands_overlay",
    "hands_section",
    "open_report",
    "verification_section",
    "writer_section",
]
