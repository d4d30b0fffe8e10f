"""What every command shares: `--workspace`, `--json`, and printing its result."""

import inspect
import os
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated, Any, TypeVar

import typer

import graphkg

Function = TypeVar("Function", bound=Callable[..., Any])

Workspace = Any  # importing the class would import the driver, and slow down --help
WorkspaceOption = Annotated[
    Path | None,
    typer.Option(
        "--workspace", help="Holds the local database and the runs. Default: $GRAPHKG_WORKSPACE or ./.graphkg"
    ),
]
_JsonOption = Annotated[bool, typer.Option("--json", help="Print only JSON.")]
Top = Annotated[int, typer.Option(min=1, help="How many to keep.")]
Seed = Annotated[int, typer.Option(min=0)]
Protocol = Annotated[str, typer.Option(help="strict, or paper to reproduce the published method.")]
RunOption = Annotated[str | None, typer.Option(help="Default: the newest suitable run.")]
Out = Annotated[Path | None, typer.Option(help="Also write a .tsv, .csv, .xlsx or .parquet file.")]


def group(about: str) -> typer.Typer:
    # Rich's help formatter alone takes longer to import than the rest of `--help`.
    return typer.Typer(
        help=about,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )


def command(app: typer.Typer, name: str, view: str = "plain") -> Callable[[Function], Function]:
    """Register a function that takes a Workspace first and returns a result.

    `view` names the function of `graphkg.cli.views` that prints the result for a person.
    """

    def register(function: Function) -> Function:
        def run(context: typer.Context, workspace: Path | None, as_json: bool, **arguments: Any) -> None:
            from graphkg.cli import output

            path = workspace or context.find_root().params["workspace"]
            # Libraries print too, and stdout is for the result.
            with graphkg.Workspace(path) as opened, redirect_stdout(sys.stderr):
                result = function(opened, **arguments)
            if os.environ.get("RANK", "0") != "0":  # one of torchrun's other processes
                return
            if as_json:
                output.print_json(result)
            else:
                from graphkg.cli import views

                getattr(views, view)(result)
            sys.stdout.flush()  # here Typer handles a closed pipe; at exit nothing does

        own = list(inspect.signature(function).parameters.values())[1:]
        parameter = inspect.Parameter
        run.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
            [
                parameter("context", parameter.POSITIONAL_OR_KEYWORD, annotation=typer.Context),
                *own,
                parameter("workspace", parameter.KEYWORD_ONLY, default=None, annotation=WorkspaceOption),
                parameter("as_json", parameter.KEYWORD_ONLY, default=False, annotation=_JsonOption),
            ]
        )
        run.__annotations__ = {}
        app.command(name, help=function.__doc__)(run)
        return function

    return register


def settings_from(pairs: list[str] | None) -> dict[str, Any]:
    for pair in pairs or []:
        if "=" not in pair:
            raise typer.BadParameter(f"expected KEY=VALUE, not {pair!r}")
    return {key.replace("-", "_"): value for key, value in (pair.split("=", 1) for pair in pairs or [])}
