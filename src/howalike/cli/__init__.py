"""The command line. Commands import what they need when they run, so that --help is quick."""

import atexit
import gc
import importlib
import inspect
import io
import logging
import os
import pkgutil
import signal
import sys
from typing import Annotated

import typer

import howalike
from howalike.cli import commands
from howalike.cli.console import say, show, take_notes
from howalike.cli.running import for_typer

app = typer.Typer(
    help="How alike are these? Duplicates and best matches in tables, and exact distances.",
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for name in (module.name for module in pkgutil.iter_modules(commands.__path__)):
    command = getattr(importlib.import_module(f"{commands.__name__}.{name}"), name)
    settings = {"ignore_unknown_options": name == "compare"}  # to which -1,2 is a vector
    text = inspect.getdoc(command) or ""
    text = text.replace("Example:", "\b\nExample:")  # which is then not wrapped, so that it can be pasted
    app.command(help=text, short_help=text.partition("\n")[0], context_settings=settings)(for_typer(command))


def _show_version(asked: bool) -> None:
    if asked:
        show(f"howalike {howalike.__version__}")
        raise typer.Exit


@app.callback()
def _before_any_command(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    pass


class _CompilingNotice(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if self.level < logging.CRITICAL:
            say("Compiling for this machine. That takes some seconds, the first time only.", aside=True)
        self.setLevel(logging.CRITICAL)


def main() -> None:
    # Searching the libraries' objects for garbage, on import and again at exit, would take a third of a short run.
    gc.set_threshold(500_000)
    atexit.register(gc.freeze)
    compiling = logging.getLogger("howalike.compiling")
    compiling.setLevel(logging.INFO)
    compiling.addHandler(_CompilingNotice())
    if hasattr(signal, "SIGPIPE"):
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        app(prog_name="howalike", windows_expand_args=False)  # An argument may be text, in which % and * stay.
    except (ValueError, TypeError, OSError, MemoryError) as error:
        fault = str(error) or "out of memory."
        if isinstance(error, OSError) and error.filename:
            fault = f"{error.filename}: {error.strerror}."
        say(" ".join([f"Error: {fault}", *take_notes()]))
        sys.exit(2)
    except SystemExit as stop:
        if stop.code == 130:  # Ctrl-C: do not wait for a thread that may be compiling
            os._exit(130)
        for remark in take_notes():
            say(remark)
        raise
