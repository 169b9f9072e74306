from pathlib import Path
from typing import Annotated

import typer

from gapcoref import model_options as options


def run(
    experiment: options.ExperimentName,
    out: options.Out = None,
    test: Annotated[bool, typer.Option("--test", help="Score the test splits too.")] = False,
    config: options.Config = None,
    overrides: options.Overrides = None,
    restart: options.Restart = False,
) -> None:
    """Do the whole job: data, train, fine-tune, score.

    Ends with DIR/model, DIR/scores.json and DIR/report.html. Run it again to go on where it stopped.
    """
    from gapcoref.experiments import load_experiment

    settings = load_experiment(experiment, config=config, overrides=overrides or ())

    from eval.score_tables import scores_text
    from gapcoref import whole_job
    from gapcoref.ensemble import job
    from gapcoref.training_data import SAMPLE_PREFIX

    out = out or Path("runs", experiment)
    if settings.system == "ranker":
        for result in whole_job.run(settings, out, name=experiment, test=test, restart=restart):
            typer.echo(f"== {result.evaluation.title}\n{scores_text(result.scores)}\n")
    else:
        for table in job.tables(job.run(settings, out, name=experiment, test=test, restart=restart)):
            typer.echo(f"{table}\n")
    if settings.gap.dev.startswith(SAMPLE_PREFIX):
        typer.echo("The samples are small and model-labelled: these scores show the job, not the model.\n")
    typer.echo(f"Model:  {out / 'model'}\nScores: {out / 'scores.json'}\nReport: {out / 'report.html'}")


def register(app: typer.Typer) -> None:
    app.command()(run)
