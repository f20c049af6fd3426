from pathlib import Path
from typing import Annotated

import typer

from egocue.cli.common import SettingsFile, load_settings
from egocue.cli.terminal import progress, show

app = typer.Typer(help="Prepare models for another machine.", no_args_is_help=True, rich_markup_mode=None)


@app.command()
def export(
    folder: Annotated[Path, typer.Argument(help="Where the models go.")] = Path("egocue-models"),
    voice: Annotated[bool, typer.Option("--voice", help="Add the models for listening and speaking.")] = False,
    settings: SettingsFile = None,
) -> None:
    """Make a model folder that runs anywhere on ONNX Runtime alone, with no torch and no network."""
    import json

    from egocue.runtime.model_folder import write_model_folder

    size = write_model_folder(folder, load_settings(settings), progress, voice=voice)
    show(f"Wrote {size / 1e9:.1f} GB of models. To use them, put this in settings.toml:\n")
    show(f"[models]\nfolder = {json.dumps(str(folder.resolve()), ensure_ascii=False)}")
