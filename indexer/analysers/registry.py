"""Every analyser, the most urgent first. To add one, write its module and list it here."""

from typing import Any

from indexer.analysers.duplicates.analyser import DuplicatesAnalyser
from indexer.analysers.facts import FactsAnalyser
from indexer.analysers.interface import Analyser
from indexer.analysers.moments import MomentsAnalyser
from indexer.analysers.regions import RegionsAnalyser
from indexer.analysers.text.text_analyser import TextAnalyser

ANALYSERS: list[Analyser[Any]] = [
    FactsAnalyser(),
    MomentsAnalyser(),
    DuplicatesAnalyser(),
    TextAnalyser(),
    RegionsAnalyser(),
]
