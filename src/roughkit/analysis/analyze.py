"""The whole job: reduce the columns, learn from those kept, and score that honestly."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from msgspec.structs import asdict, replace
from sklearn.base import clone

from roughkit import __version__
from roughkit.analysis.columns import kept_columns, runners_up, sampling_notes
from roughkit.analysis.pipeline import (
    Fitted,
    fit_pipeline,
    make_classifier,
    make_reducer,
    remember_spellings,
)
from roughkit.analysis.prepare.labelled import Labelled, is_path, read_labelled
from roughkit.analysis.prepare.screening import giveaway_columns
from roughkit.analysis.saved import About, SavedModel
from roughkit.analysis.settings import Settings
from roughkit.analysis.summary import Summary
from roughkit.analysis.validate import duplicates as twins
from roughkit.analysis.validate.comparison import compare
from roughkit.analysis.validate.held_out import (
    OutOfFold,
    cross_validate,
    read_test_rows,
    score_folds,
    score_test,
    without_notices,
)
from roughkit.analysis.validate.splits import Splits, make_splits
from roughkit.arrays import Ints
from roughkit.decisions.three_way import ThreeWayClassifier
from roughkit.errors import check_number, warn
from roughkit.io.output import PathLike
from roughkit.model.file import holds_training_rows
from roughkit.report import folder as outputs
from roughkit.report.reproduce import as_command, as_python
from roughkit.report.text import as_json, summary_text
from roughkit.report.wording import cautions, verdict
from roughkit.runtime.progress import task


@dataclass(frozen=True, repr=False)
class Analysis:
    """The `summary` of an analysis, its `model` fitted on the kept columns, and its `reducer`."""

    summary: Summary
    model: Any
    reducer: Any
    _about: About
    _inputs: list[PathLike]

    def to_text(self, folder: PathLike | None = None) -> str:
        """Return what the command prints; `folder` is where the report was saved, if it was."""
        return summary_text(self.summary, folder)

    def to_json(self) -> str:
        summary = self.summary
        return as_json(summary, conclusion=verdict(summary), cautions=cautions(summary))

    def to_html(self) -> str:
        """Return the report: one page that needs no network and no script."""
        from roughkit.report.html import report_html

        return report_html(self.summary)

    def save(self, folder: PathLike) -> None:
        """Write `model.json` and `report.html` into `folder`: both of them, or neither."""
        outputs.check_folder(folder, self._inputs)
        contents = {
            outputs.MODEL_FILE: SavedModel(self.model, self._about).content(),
            outputs.REPORT_FILE: self.to_html().encode(errors="replace"),
        }
        outputs.write_together(folder, contents)
        if self.summary.holds_training_rows:
            path = str(Path(folder, outputs.MODEL_FILE))
            warn(f"{path!r} holds training rows. Share it only as you would share the table.")

    def __repr__(self) -> str:
        return self.to_text()


def analyze(table: Any, target: Any = None, **options: Any) -> Analysis:
    """Find the columns that matter and the rules that explain the class, and score them.

    The reducer and the classifier are fitted again inside each of 5 folds, so the scores are
    those of the whole procedure on rows that it had not seen. Past 100,000 rows, one fifth is
    held out instead.

    Parameters
    ----------
    table : a path, "demo:wdbc" and the like, a pandas or polars frame, or an array.
    target : the class column, or the labels themselves. By default the column that the file
        declares, else the last.
    model : "evidence", "granule", "covering", "neighborhood", "representative", "fuzzy", or an
        unfitted roughkit classifier.
    reducer : "evidence", "error", "dependency", "fuzzy", "entropy", "discernibility", "none", or
        an unfitted roughkit reducer.
    model_param, reducer_param : dicts of further parameters for those two.
    max_rules, max_conditions : limits for the model.
    max_features, keep : the most columns to keep, and the names of those that must be kept.
    class_weight : "balanced" or a dict, for the reducer and the model alike.
    max_error : defer rows until the error on the rest is at most this share.
    group : a column whose rows of equal value are held out together.
    time : a column by which only earlier rows are learnt from.
    test : a second table, on which the final model is scored.
    compare : False skips the tree, the forest and the model on all columns.
    n_jobs : threads; None uses every core. The result does not depend on it.
    scheduler : the address of a Dask scheduler, whose workers read `table`, a folder of Parquet
        files. Only a sample of the rows comes to this process.

    Any other option goes to `read_table`. An option that the chosen model or reducer cannot
    honour raises `InputError`.
    """
    settings = Settings.of(target=target, **options)
    if settings.max_error is not None:
        check_number("--max-error", settings.max_error, 0, 1, above=True, below=True)
    classifier, reducer = make_classifier(settings), make_reducer(settings)
    if settings.scheduler is None:
        return _analysis(table, read_labelled(table, settings), None, reducer, classifier, settings)
    from roughkit.analysis.cluster import sampled

    with sampled(table, classifier, settings) as (data, remote):
        return _analysis(table, data, remote, reducer, classifier, settings)


def _learn(
    data: Labelled, copies: Ints | None, reducer: Any, classifier: Any, settings: Settings
) -> tuple[Splits, Fitted, OutOfFold, list[str]]:
    splits = make_splits(data, copies, settings)
    with task("Choosing columns and learning from them"):
        fitted = fit_pipeline(reducer, classifier, data.take(), data.y)
    remember_spellings(fitted.classifier, data.info)
    return splits, fitted, cross_validate(data, splits, reducer, classifier, settings.n_jobs), []


def _analysis(
    table: Any, data: Labelled, remote: Any, reducer: Any, classifier: Any, settings: Settings
) -> Analysis:
    """Analyse `data`, which is all of `table`, or a sample of the `remote` rows."""
    test_rows = None if settings.test is None else read_test_rows(data, settings)
    twin_groups = twins.twin_groups(data.table.values)
    copies, copy_notes = twins.copies_of(data, twin_groups)
    learn = remote.learn if remote else _learn
    splits, fitted, held_out, sampling = learn(data, copies, reducer, classifier, settings)
    model = fitted.classifier
    if settings.max_error is not None:
        calibration = held_out.probabilities, held_out.truth, settings.max_error
        model = ThreeWayClassifier.calibrated(model, *calibration)
    kept = kept_columns(data, fitted.reducer, held_out.times_kept)
    saved = SavedModel(model, About.of(data, [column.name for column in kept]))

    if test_rows is None:
        scored = score_folds(data, splits, held_out, saved)
    else:
        scored = score_test(data, test_rows, saved)
    comparisons = []
    if settings.compare:
        on_all = None if reducer is None else classifier
        with without_notices():
            comparisons = compare(data, scored.trials, scored.predictions, on_all, settings)

    repeated = {"target": data.target} | settings.changed()
    n_rows = int(remote.sample.sizes.sum()) if remote else len(data.labels)
    scores = replace(scored.evaluation, rows=n_rows, unlabelled=data.unlabelled)
    probing = sampling_notes(fitted.reducer, len(data.labels))
    summary = Summary(
        **asdict(scores),
        source=data.source,
        columns=data.table.n_columns,
        kept=[column.name for column in kept],
        ignored=list(data.ignored),
        ignored_because=data.ignored,
        giveaways=[data.names[at] for at in giveaway_columns(data.table, data.labels)],
        possible_groups=data.possible_groups,
        seen_test_rows=scored.seen_rows,
        kept_columns=kept,
        runners_up=runners_up(data, fitted.reducer, held_out.times_kept),
        model=_named(classifier),
        reducer=reducer and _named(reducer),
        has_rules=hasattr(model, "rules_"),
        holds_training_rows=holds_training_rows(model),
        rules=getattr(model, "rules_", []),
        legend=getattr(fitted.classifier, "legend", list)(),
        folds=len(splits.folds),
        validation=scored.how,
        comparisons=comparisons,
        twins=twins.summarize(data, twin_groups, copies is not None, fitted.kept),
        notes=[*copy_notes, *sampling, *scored.notes, *probing],
        reading=list(data.info.notes),
        command=as_command(table, repeated),
        python=as_python(table, repeated),
        version=__version__,
    )
    inputs = [source for source in (table, settings.test) if is_path(source)]
    return Analysis(summary, model, fitted.reducer, saved.about, inputs)


def _named(estimator: Any) -> str:
    return " ".join(repr(clone(estimator).set_params(n_jobs=None)).split())
