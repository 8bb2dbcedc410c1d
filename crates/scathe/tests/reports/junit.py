"""Parses JUnit XML with Python's own parser, and prints it as JSON."""

import json
import sys
from xml.etree import ElementTree

root = ElementTree.parse(sys.argv[1]).getroot()
tests = [
    {
        **test.attrib,
        "result": next(({"is": part.tag, "text": part.text, **part.attrib} for part in test), None),
    }
    for test in root.iter("testcase")
]
print(json.dumps({**root.attrib, "suites": [suite.attrib for suite in root], "cases": tests}))
