"""An executable replication of two papers on optimising fuzzy systems.

Each public name is imported on first use, so that a command or a notebook pays only for
the libraries it needs.
"""

from importlib import import_module
from typing import Any

__version__ = "0.2.0"

_MODULES = {
    "FuzzyRuleClassifier": "learn.classifier.estimator",
    "Partition": "models.partition",
    "Result": "result",
    "RuleBase": "models.rule_base",
    "RuleSelection": "selection.fitness.rule_selection",
    "TakagiSugeno": "models.takagi_sugeno",
    "TakagiSugenoRegressor": "learn.regressor.estimator",
    "TuningProblem": "tuning.problem",
    "cacs": "tuning.cacs",
    "cluster": "parallel.cluster",
    "compare": "study.compare",
    "generate_rules": "rosa.rule_generation",
    "load": "learn.storage",
    "local_search": "selection.local_search",
    "master_slave": "selection.master_slave",
    "memetic": "tuning.memetic",
    "neighborhood": "selection.neighborhood",
    "pollination": "selection.pollination",
    "read_table": "learn.tables.reader",
    "reduce_conflicts": "rosa.conflicts",
    "sga": "tuning.sga",
    "summarize": "study.summary",
    "tune": "tuning.tune",
}

__all__ = ["datasets", *_MODULES]


def __getattr__(name: str) -> Any:
    if name == "datasets":
        return import_module("fuzzyrepro.datasets")
    if name not in _MODULES:
        raise AttributeError(f"module 'fuzzyrepro' has no attribute {name!r}")
    return getattr(import_module(f"fuzzyrepro.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
