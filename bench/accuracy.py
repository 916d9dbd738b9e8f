"""Held-out accuracy of the plain rule and the update margin, beside scikit-learn's LinearSVC.

`python bench/accuracy.py [DATA ...]` prints the table for scikit-learn's four bundled sets, and another for
any files. Quote a file together with its options: "heart.data --drop-columns 1 --drop-missing".
"""

import shlex
import sys
from pathlib import Path

import click
import numpy as np
from sklearn import datasets
from sklearn.svm import LinearSVC
from tables import print_table

from fixtron.cli.options import DATA
from fixtron.model import Dataset, load, train
from fixtron.study.folds import FOLDS, folds

REPEATS = 5
OPTIONS = {"input_format": "Q4.4", "shuffle": 1, "max_epochs": 100}
BUNDLED = {
    "iris": datasets.load_iris,
    "wine": datasets.load_wine,
    "breast cancer": datasets.load_breast_cancer,
    "digits": datasets.load_digits,
}


def bundled(name):
    x, y = BUNDLED[name](return_X_y=True)
    return Dataset(x, 2 * y - 1 if y.max() == 1 else y, name=name)


@DATA
@click.command()
@click.argument("data")
def from_file(data, **values):
    return load(data, **DATA.given(values))


def accuracies(data):
    """Of the plain rule, the margin and LinearSVC, in percent. All three get the same scaled folds."""
    each_fold = [
        (
            train(fold, **OPTIONS).test_accuracy,
            train(fold, update_margin="auto", **OPTIONS).test_accuracy,
            LinearSVC(max_iter=100_000, random_state=0).fit(fold.x, fold.y).score(fold.test.x, fold.test.y),
        )
        for fold in folds(data.scaled("standard"), REPEATS)
    ]
    return 100 * np.mean(each_fold, axis=0)


def rows(sets):
    def cells(plain, margin, rival):
        return f"{plain:.1f}", f"{margin:.1f}", f"{rival:.1f}", f"{margin - rival:+.1f}"

    scores = []
    for data in sets:
        scores.append(accuracies(data))
        yield Path(data.name).name, f"{data.rows:,} x {data.features}", len(data.classes), *cells(*scores[-1])
    yield "mean", "", "", *cells(*np.mean(scores, axis=0))


if __name__ == "__main__":
    files = [from_file(shlex.split(each), standalone_mode=False) for each in sys.argv[1:]]
    header = ["Data", "Shape", "Classes", "Plain rule", "Margin", "LinearSVC", "Margin less LinearSVC"]
    title = f"Held-out accuracy, %: {FOLDS} stratified folds, {REPEATS} times"
    print_table(title, header, rows(map(bundled, BUNDLED)))
    if files:
        print_table("The same on the files", header, rows(files))
