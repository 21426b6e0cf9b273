"""The classifier against other rule learners on Landsat: the same folds, then the test rows."""

import numpy as np
from efm import EFMClassifier
from ex_fuzzy import DeepFERL
from harness import Report, seconds
from imodels import FIGSClassifier
from scipy.stats import binomtest
from sklearn.model_selection import StratifiedKFold
from threadpoolctl import threadpool_limits

from fuzzyrepro import FuzzyRuleClassifier, datasets

SEED = 2027
OURS = "FuzzyRuleClassifier"
# How to make each learner, and how to count the rules of a fitted one.
LEARNERS = {
    OURS: (lambda: FuzzyRuleClassifier(max_rules=32, random_state=SEED), lambda m: m.n_rules_),
    "efm": (lambda: EFMClassifier(n_rules=32, epochs=150, random_state=SEED), lambda m: m.n_rules),
    "ex-fuzzy DeepFERL": (lambda: DeepFERL(random_state=SEED), lambda m: m.n_leaves_),
    "imodels FIGS": (
        lambda: FIGSClassifier(max_rules=25, random_state=SEED),
        lambda m: m.complexity_ + len(m.trees_),  # leaves: one per split, and one per tree
    ),
}


def cross_validate(make, X, y):
    """Return whether each row was missed when it was held out, and the mean seconds of a fit."""
    missed, times = np.zeros(len(y), bool), []
    for seen, unseen in StratifiedKFold(3, shuffle=True, random_state=SEED).split(X, y):
        model = make()
        times.append(seconds(lambda: model.fit(X[seen], y[seen])))  # noqa: B023
        missed[unseen] = model.predict(X[unseen]) != y[unseen]
    return missed, np.mean(times)


def on_test_rows(make, count, X, y, X_test, y_test):
    """Fit on all training rows, and return the size, time and test error."""
    model = make()
    fit = seconds(lambda: model.fit(X, y))
    errors = int((model.predict(X_test) != y_test).sum())
    return {"rules": int(count(model)), "seconds": fit, "errors": errors, "rows": len(y_test)}


def add_test_error(report, name, outcome, **options):
    interval = binomtest(outcome["errors"], outcome["rows"]).proportion_ci(method="wilson")
    note = f"95% interval {interval.low:.1%} to {interval.high:.1%}"
    error = 100 * outcome["errors"] / outcome["rows"]
    report.add(f"Test error on Landsat, {name}", error, "%", note=note, **options)


def main():
    report = Report(
        "Rule learners on Landsat",
        """Three stratified folds of the 4,435 training rows, the same for each learner, on one
        thread; then one fit on all of them, scored on the 2,000 test rows. This classifier and
        efm get 32 rules, efm 150 epochs, and FIGS 25 splits; all else is at its default. This
        classifier's defaults were chosen by cross-validation on the same training rows, among
        other tables. Intervals are Wilson's.""",
        packages=("efm", "torch", "ex-fuzzy", "imodels", "scikit-learn"),
    )
    (X, names), (X_test, test_names) = datasets.landsat("train"), datasets.landsat("test")
    X, X_test = X.to_numpy(float), X_test.to_numpy(float)
    classes, y = np.unique(names, return_inverse=True)
    y_test = np.searchsorted(classes, test_names)
    FuzzyRuleClassifier(max_rules=2).fit(X, y)  # compiles

    missed, times = {}, {}
    for name, (make, _) in LEARNERS.items():
        missed[name], times[name] = cross_validate(make, X, y)
        note = f"{times[name]:.3g} s a fit"
        report.add(f"Cross-validated error, {name}", 100 * missed[name].mean(), "%", note=note)
    ours, theirs = (missed[OURS] & ~missed["efm"]).sum(), (missed["efm"] & ~missed[OURS]).sum()
    p = binomtest(ours, ours + theirs).pvalue
    note = f"{ours} rows missed only by ours, {theirs} only by efm; sign test p = {p:.2g}"
    report.add(
        "Fewer cross-validated errors than efm", theirs - ours, "rows", at_least=1, note=note
    )
    report.add(
        "The classifier's fit, against efm",
        times["efm"] / times[OURS],
        "times as fast",
        at_least=10,
    )

    split = X, y, X_test, y_test
    outcomes = {name: on_test_rows(*learner, *split) for name, learner in LEARNERS.items()}
    for name, outcome in outcomes.items():
        sized = f"{name} with {outcome['rules']} rules"
        add_test_error(report, sized, outcome, headline=name in (OURS, "efm"))
    default = on_test_rows(
        lambda: FuzzyRuleClassifier(random_state=SEED), LEARNERS[OURS][1], *split
    )
    add_test_error(
        report, f"{OURS} with its default {default['rules']} rules", default, at_most=10.5
    )
    report.save(peers=[{"model": name, **outcomes[name]} for name in outcomes if name != OURS])


if __name__ == "__main__":
    with threadpool_limits(1):  # reaches PyTorch's OpenMP threads too
        main()
