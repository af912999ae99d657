"""The commands. Each imports its work only when it runs, so that `--help` is instant."""

# Typer reads annotations as values, and `options.option` builds them.
# mypy: disable-error-code="valid-type"

from typing import Annotated, Any

import typer

from roughkit import __version__
from roughkit.analysis.settings import MODELS, RULE_MODELS
from roughkit.cli import options as shared
from roughkit.cli.options import choice_of, given, option, parameters, switch
from roughkit.cli.terminal import long_work, working

app = typer.Typer(
    add_completion=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)

AnyModel = option(str, "NAME", choice_of(MODELS))
RuleModel = option(str, "NAME", choice_of(RULE_MODELS))
OutFolder = option(str, "DIR", "Write DIR/report.html and DIR/model.json.")
MaxError = option(float, "SHARE", "Defer rows until the rest have this error, such as 0.05.")
Group = option(str, "COL", "Hold out the rows that share a value of this column together.")
Time = option(str, "COL", "Score later rows by models that learnt from earlier ones.")
Test = option(str, "FILE", "Score the final model on this table.")
NoCompare = switch("--no-compare", "Skip the tree, the forest and the model on all columns.")
Scheduler = option(str, "ADDRESS", "Have this Dask cluster read TABLE, a folder of Parquet files.")

OutTable = option(str, "FILE", "A .csv, .tsv, .parquet or .xlsx file. Default: CSV on stdout.")
Explain = switch("--explain", "Add a column with the rules that fired.")
LabelColumn = option(str, "COL", "The class column. Default: the one that the model learnt.")
OutModel = option(str, "FILE", "Save the model to this file.")

All = switch("--all", "List every reduct: each minimal set that keeps the positive region.")
Core = switch("--core", "List the columns that are in every reduct.")
Rank = switch("--rank", "Rank all columns by reducts of resampled rows.")
Radius = option(float, "R", "With --all or --core: the tolerance of numbers. Default: 0.")
Holes = option(str, "any|value", "With --all or --core: a hole matches any value, or is one.")
Limit = option(int, "N", "With --all: stop after N reducts.", min=1)

Method = option(str, "NAME", choice_of(["adaptive", "smdns", "mdlp", "cacc"]))
MaxWidth = option(float, "SHARE", "The widest interval, as a share of the column's range.")
Blanks = option(str, "midpoint|weighted", "Where an edge goes between two intervals.")
Alpha = option(float, "LEVEL", "The level of the test that keeps two intervals apart.")
Forgetting = option(float, "SHARE", "The share of the old counts lost at each new batch.")
OutState = option(str, "FILE", "Save the state to this file.")
Update = option(str, "FILE", "Go on from this saved state, and save to it unless --out is given.")

Format = option(str, "sql|text|markdown", "Default: text.", "--format")
SqlTable = option(str, "NAME", "With --format sql: the table to query.", "--table")
OutText = option(str, "FILE", "Write to this file. Default: standard output.")


def _print_version(is_asked: bool) -> None:
    if is_asked:
        print(f"roughkit {__version__}")
        raise typer.Exit


def _show(result: Any, json: bool) -> None:
    from roughkit.report.text import as_json

    print(as_json(result) if json else result)


def _refuse_overwrite(out: str | None, *inputs: str | None) -> None:
    from roughkit.io.output import refuse_overwrite

    if out is not None:
        refuse_overwrite(out, inputs)


_VERSION = typer.Option(
    "--version", callback=_print_version, is_eager=True, help="Show the version and exit."
)


@app.callback()
def roughkit(version: Annotated[bool, _VERSION] = False) -> None:
    """Which columns matter, which few rules explain the class, and which rows are too uncertain
    to decide. Try: roughkit analyze demo:wdbc --out result"""


@app.command()
@shared.reads_to_learn
def analyze(
    table: shared.Table,
    target: shared.Target = None,
    out: OutFolder = None,
    json: shared.Json = False,
    model: AnyModel = None,
    reducer: shared.Reducer = None,
    max_rules: shared.MaxRules = None,
    max_conditions: shared.MaxConditions = None,
    max_features: shared.MaxFeatures = None,
    keep: shared.Keep = None,
    class_weight: shared.ClassWeight = None,
    max_error: MaxError = None,
    group: Group = None,
    time: Time = None,
    test: Test = None,
    model_param: shared.ModelParam = None,
    reducer_param: shared.ReducerParam = None,
    no_compare: NoCompare = False,
    jobs: shared.Jobs = None,
    scheduler: Scheduler = None,
    **reading: Any,
) -> None:
    """Find the columns and rules, and score them honestly."""
    from roughkit.report.folder import check_folder

    if out is not None:
        check_folder(out, [table, test])
    from roughkit.analysis.analyze import analyze

    options = given(
        model=model,
        reducer=reducer,
        max_rules=max_rules,
        max_conditions=max_conditions,
        max_features=max_features,
        keep=keep,
        class_weight=class_weight,
        max_error=max_error,
        group=group,
        time=time,
        test=test,
        model_param=parameters(model_param),
        reducer_param=parameters(reducer_param),
        compare=not no_compare,
        scheduler=scheduler,
        n_jobs=jobs,
    )
    analysis = working(analyze, table, target, **options, **reading)
    if out is not None:
        analysis.save(out)
    print(analysis.to_json() if json else analysis.to_text(out))


@app.command()
@shared.reads_for_model
def predict(
    model: shared.Model,
    table: shared.Table,
    out: OutTable = None,
    explain: Explain = False,
    scheduler: Scheduler = None,
    **reading: Any,
) -> None:
    """Add a prediction and its confidence to every row."""
    from roughkit.analysis.predict import predict_file

    with long_work(has_bars=out not in (None, "-")):
        predict_file(model, table, out, explain=explain, scheduler=scheduler, **reading)


@app.command()
@shared.reads_for_model
def evaluate(
    model: shared.Model,
    table: shared.Table,
    target: LabelColumn = None,
    json: shared.Json = False,
    **reading: Any,
) -> None:
    """Score a saved model on new labelled rows."""
    from roughkit.analysis.saved import evaluate
    from roughkit.report.text import as_json, evaluation_text

    scores = working(evaluate, model, table, target, **reading)
    print(as_json(scores) if json else evaluation_text(scores))


@app.command()
@shared.reads_to_learn
def reduce(
    table: shared.Table,
    target: shared.Target = None,
    json: shared.Json = False,
    reducer: shared.Reducer = None,
    max_features: shared.MaxFeatures = None,
    keep: shared.Keep = None,
    class_weight: shared.ClassWeight = None,
    reducer_param: shared.ReducerParam = None,
    every: All = False,
    core: Core = False,
    rank: Rank = False,
    radius: Radius = None,
    holes: Holes = None,
    limit: Limit = None,
    **reading: Any,
) -> None:
    """Print the columns that matter."""
    from roughkit.analysis.single_steps import reduce_table

    searches = [name for name, is_on in {"all": every, "core": core, "rank": rank}.items() if is_on]
    search = given(radius=radius, missing=holes, limit=limit)
    options = given(
        target=target,
        reducer=reducer,
        max_features=max_features,
        keep=keep,
        class_weight=class_weight,
        reducer_param=parameters(reducer_param),
    )
    _show(working(reduce_table, table, searches, search, **options, **reading), json)


@app.command()
@shared.reads_to_learn
def rules(
    table: shared.Table,
    target: shared.Target = None,
    out: OutModel = None,
    json: shared.Json = False,
    model: RuleModel = None,
    max_rules: shared.MaxRules = None,
    max_conditions: shared.MaxConditions = None,
    class_weight: shared.ClassWeight = None,
    model_param: shared.ModelParam = None,
    **reading: Any,
) -> None:
    """Print rules learnt from all columns, without scores."""
    from roughkit.analysis.single_steps import learn_rules

    _refuse_overwrite(out, table)
    options = given(
        target=target,
        model=model,
        max_rules=max_rules,
        max_conditions=max_conditions,
        class_weight=class_weight,
        model_param=parameters(model_param),
    )
    result, saved = working(learn_rules, table, **options, **reading)
    if out is not None:
        saved.save(out)
    _show(result, json)


@app.command()
@shared.reads_to_learn
def discretize(
    table: shared.Table,
    target: shared.Target = None,
    out: OutState = None,
    update: Update = None,
    json: shared.Json = False,
    method: Method = None,
    max_width: MaxWidth = None,
    blanks: Blanks = None,
    alpha: Alpha = None,
    forgetting: Forgetting = None,
    **reading: Any,
) -> None:
    """Cut numbers into intervals by class, batch by batch."""
    from roughkit.analysis.discretize import discretize_file

    out = out or update
    _refuse_overwrite(out, table)
    options = given(
        method=method, max_width=max_width, blanks=blanks, alpha=alpha, forgetting=forgetting
    )
    result, saved = working(
        discretize_file, table, target, options, update, is_final=out is None, **reading
    )
    if out is not None:
        saved.save(out)
    _show(result, json)


@app.command()
def export(
    model: shared.Model, form: Format = None, table: SqlTable = None, out: OutText = None
) -> None:
    """Print a model's rules as SQL, text or Markdown."""
    from roughkit.analysis.exports import export_model

    _refuse_overwrite(out, model)
    export_model(model, form or "text", table, out)
