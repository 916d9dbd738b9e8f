"""DATA, as the command line names it: a generator or a file."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from .data.cells import quoted
from .data.columns import Column, Columns, Request
from .data.dataset import Dataset
from .data.generators import GENERATORS, generate
from .data.labels import Labels, label_key, label_text
from .data.rows import Rows
from .errors import FixtronError
from .readers.choice import read_file
from .saved import SavedModel
from .wording import counted


def load(
    source: str | Path,
    *,
    positive: Any = None,
    scale: str | None = None,
    test: str | Path | None = None,
    like: Dataset | SavedModel | None = None,
    need_labels: bool = True,
    **options: Any,
) -> Dataset:
    """The generator of that name, or the file at that path. The other `options` are those of `read_rows`.

    With `like`, the features, classes and scaling are those of that data set or saved model. Such rows
    may come without labels, to be predicted, unless they `need_labels`.
    """
    rows = read_rows(source, like, **options)
    if like is None:
        data = _first_dataset(source, rows, positive)
    else:
        _require_agreement(like, positive, scale)
        data = _dataset_like(like, source, rows, need_labels)
    if test is not None:
        # The training file has settled the columns, and they may stand elsewhere in this one.
        shared = {key: options[key] for key in ("drop_missing", "header", "encoding") if key in options}
        data = replace(data, test=_dataset_like(data, test, read_rows(test, data, **shared)))
    return data.scaled(scale) if like is None else data.with_scaling(like.scaling)


def read_rows(
    source: str | Path,
    like: Dataset | SavedModel | None = None,
    *,
    label_column: Column | None = None,
    drop_columns: str | Sequence[Column] = (),
    drop_missing: bool = False,
    header: bool | None = None,
    encoding: str | None = None,
    **generator_options: Any,
) -> Rows:
    """The unscaled rows of a source. With `like` they have its features, and may come without labels."""
    request = Request(label_column, drop_columns, drop_missing, header, encoding)
    if source in GENERATORS:
        return _generated_rows(str(source), request, like, generator_options)
    path = Path(source)
    if not path.is_file():
        fault = "is not a regular file" if path.exists() else "does not exist"
        raise FixtronError(f"{source} {fault}: name a data file, or one of {', '.join(GENERATORS)}")
    for option in generator_options:
        if option != "seed":
            raise FixtronError(f"--{option.replace('_', '-')} applies to generators, not files: leave it out")
    from_zero = False
    if like is not None:
        features = len(like.feature_names)
        trained = like.columns or Columns.plain(features, range(features))
        request = replace(request, trained=trained)
        from_zero = like.feature_names[0] == "x0" and not any(trained.headings)  # only libsvm names one so
    with naming(source):
        return read_file(path, request, from_zero)


@contextmanager
def naming(source: str | Path) -> Iterator[None]:
    """Puts the name of the source before any complaint about it."""
    try:
        yield
    except FixtronError as error:
        raise FixtronError(f"{source}: {error}") from None


def _generated_rows(
    name: str, request: Request, like: Dataset | SavedModel | None, options: dict[str, Any]
) -> Rows:
    if request.label_column is not None or request.drop_columns or request.header is not None:
        raise FixtronError(f"{name} is generated, so it has no columns to choose: leave out those options")
    data = generate(name, **options)
    if like is not None and data.features != len(like.feature_names):
        raise FixtronError(
            f"{name} has {counted(data.features, 'feature')} and the model has {len(like.feature_names)}: "
            "use other data"
        )
    labels = Labels(list(data.classes), (data.y > 0).view(np.int8))
    return Rows(data.x, labels, data.feature_names, Columns.plain(data.features, range(data.features)), ())


def _first_dataset(source: str | Path, rows: Rows, positive: Any) -> Dataset:
    assert rows.labels is not None
    with naming(source):
        classes = rows.labels.split(positive)
        if len(classes) > 2 and (row := rows.labels.first_lone_row()) is not None:
            label = quoted(classes[rows.labels.of_row[row]])
            raise FixtronError(
                f"only {rows.place(row)} has the label {label}: correct it, "
                "check --label-column, or train one class against the rest with --positive"
            )
    against_rest = len(classes) < len(rows.labels.names)
    return Dataset(
        rows.x,
        rows.labels.as_y(classes, against_rest),
        classes,
        str(source),
        rows.feature_names,
        against_rest=against_rest,
        columns=rows.columns,
        notes=rows.notes,
        place=rows.place,
    )


def _dataset_like(
    like: Dataset | SavedModel, source: str | Path, rows: Rows, need_labels: bool = True
) -> Dataset:
    with naming(source):
        if rows.labels is None and need_labels:
            raise FixtronError("it has no labels: add them, or use fixtron predict")
        y = (
            rows.labels.as_y(like.classes, like.against_rest)
            if rows.labels
            else np.ones(len(rows.x), np.int8)
        )
    return Dataset(
        rows.x,
        y,
        like.classes,
        str(source),
        like.feature_names,
        against_rest=like.against_rest,
        columns=like.columns,
        is_labelled=rows.labels is not None,
        notes=rows.notes,
        place=rows.place,
    )


def _require_agreement(like: Dataset | SavedModel, positive: Any, scale: str | None) -> None:
    if positive is not None and len(like.classes) > 2:
        raise FixtronError(f"the model learns all of its {len(like.classes):,} classes: leave out --positive")
    if positive is not None and label_key(label_text(positive)) != label_key(like.classes[1]):
        raise FixtronError(f"the model's positive class is {like.classes[1]!r}: leave out --positive")
    if scale is not None and scale != (like.scaling and like.scaling.kind):
        raise FixtronError(f"the model was not trained with --scale {scale}: leave it out")
