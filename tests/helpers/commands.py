import base64
import re
from xml.etree import ElementTree

METRICS = "metrics table.csv --outcome y --score good"


def figure_texts(page):
    drawings = [base64.b64decode(data) for data in re.findall(r'base64,([^"]+)"', page)]
    return {text for drawing in drawings for text in ElementTree.fromstring(drawing).itertext()}
