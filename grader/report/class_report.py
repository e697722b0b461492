"""report.html: the class's results, for the instructor alone."""

from grader.report.summary import ClassSummary
from grader.report.wording import Wording


def render_report(wording: Wording, summary: ClassSummary) -> str:
    return wording.render("report/page.html", summary=summary)
