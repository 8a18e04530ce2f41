"""One subject of a diagnosis: its numbers, and all that is said of them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from calibridge._findings.analysis import Analysis
from calibridge._findings.findings import Findings, Objection
from calibridge._report.document import Section

Place = Callable[[Findings, list[str]], str]


@dataclass(frozen=True, kw_only=True)
class Topic:
    """Its words are asked for only where its analysis has given tables."""

    analysis: Analysis = field(default_factory=Analysis)
    #: By an objection's code, a clause for one model's objections of that kind.
    reasons: Mapping[str, Callable[[Findings, list[Objection]], str]] = field(default_factory=dict)
    #: By the code of a kind of part, the words for where some of them are, such as "in grade B".
    places: Mapping[str, Place] = field(default_factory=dict)
    #: The finding's paragraph on one model, and its paragraph on them all.
    sentences: Callable[[Findings, str], list[str]] = lambda result, score: []
    remarks: Callable[[Findings], list[str]] = lambda result: []
    #: Lines to paste, which follow its paragraph on one model.
    commands: Callable[[Findings, str], list[str]] = lambda result, score: []
    #: For the page, or else for the summary.
    sections: Callable[[Findings, bool], list[Section]] = lambda result, on_page: []
    #: Its sentences in the paragraph for a paper.
    methods: Callable[[Findings], list[str]] = lambda result: []
    #: With classes, the parts that get its sentences and sections.
    told_parts: Callable[[Findings], list[str]] = lambda parts: []
