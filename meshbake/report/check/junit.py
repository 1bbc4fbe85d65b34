"""A check as JUnit XML, with a test case for each file and total."""

import re

from ...checking.results import CheckReport
from ..terminal import as_text
from .wording import failure_lines, title


def render_junit(report: CheckReport) -> str:
    from xml.etree import ElementTree

    suites = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(
        suites,
        "testsuite",
        tests=str(len(report.files)),
        failures=str(sum(bool(checked.failures) for checked in report.files)),
        errors=str(sum(bool(checked.error) for checked in report.files)),
        name="meshbake",
    )
    for checked in report.files:
        case = ElementTree.SubElement(suite, "testcase", classname="meshbake", name=_xml_text(title(checked)))
        if checked.error:
            ElementTree.SubElement(case, "error", message=_xml_text(checked.error))
        elif checked.failures:
            message = "; ".join(failure.message for failure in checked.failures)
            lines = [line for failure in checked.failures for line in failure_lines(failure)]
            element = ElementTree.SubElement(case, "failure", message=_xml_text(message))
            element.text = "\n".join(map(_xml_text, lines))
        elif not checked.judged:
            ElementTree.SubElement(case, "skipped", message="no limit applies")
    ElementTree.indent(suites)
    xml: bytes = ElementTree.tostring(suites, encoding="us-ascii", xml_declaration=True)
    return xml.decode()


def _xml_text(value: str) -> str:
    """XML forbids two characters that a terminal takes."""
    return re.sub("[\ufffe\uffff]", "?", as_text(value))
