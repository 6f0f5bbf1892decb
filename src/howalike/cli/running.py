"""What every command is run in: its groups of options, its threads or cluster, and its report."""

import contextlib
import dataclasses
import functools
import glob
import inspect
import signal
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from howalike.cli import console
from howalike.cli.options import Report

_SHARED = {
    "workers": Annotated[int | None, Option(min=1, metavar="N", help="Threads. Default: every core.")],
    "report": Annotated[Path | None, Option(metavar="FILE.html", help="Also write a web page to look at.")],
}
_STORED = "synonyms", "decisions", "previous", "mapping"  # files that the options on how to read are not for


def _paths(given: dict[str, Any], *besides: str) -> list[Path]:
    lists = (value if isinstance(value, list) else [value] for name, value in given.items() if name not in besides)
    return [each for values in lists for each in values if isinstance(each, Path)]


def _expand_wildcards(paths: list[Path]) -> list[Path]:
    """Windows shells pass `data/*.jsonl` unexpanded. A path that exists, or matches nothing, is returned unchanged."""
    expanded = []
    for path in paths:
        matches = [] if path.exists() else sorted(glob.glob(str(path)))  # noqa: PTH207 (the pattern may be absolute)
        expanded += [Path(match) for match in matches] or [path]
    return expanded


@contextlib.contextmanager
def _working(workers: int | None, cluster: str | None, device: Any) -> Iterator[None]:
    """On the threads, cluster or device that were asked for. Long work shows a progress bar, on a terminal only."""
    from howalike.runtime.machine import reuse_freed_memory
    from howalike.runtime.threads import options

    reuse_freed_memory()
    with options(workers, sys.stderr.isatty(), device), contextlib.ExitStack() as stack:
        if cluster is not None:
            try:
                from howalike.cluster import commands
            except ModuleNotFoundError:
                raise ValueError("--cluster needs Dask. Install it with: pip install 'dask[complete]'") from None
            if hasattr(signal, "SIGPIPE"):  # A write to a lost worker's socket must not end the command.
                stack.callback(signal.signal, signal.SIGPIPE, signal.signal(signal.SIGPIPE, signal.SIG_IGN))
            stack.enter_context(commands.connected(cluster, workers))
        yield


@contextlib.contextmanager
def _held_back() -> Iterator[None]:
    """What goes to a pipe waits, or a reader that stops early, as `head` does, would end us before the report."""
    if sys.stdout.isatty():
        yield
        return
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="backslashreplace") as held:
        with contextlib.redirect_stdout(held):
            yield
        held.seek(0)
        while part := held.buffer.read(2**20):
            console.put(bytes(part))


def _reported(command: Callable[[], Report], report: Path, output: Path | str | None, inputs: list[Path]) -> None:
    """The page opens with what the command said on standard error."""
    from howalike.report import html
    from howalike.tables.targets import check_target, naming_faults

    if output and Path(output).resolve() == report.resolve():
        raise ValueError(f"-o and --report both name {report}. Give each a file of its own.")
    check_target(report, *inputs)
    html.check_name(report)
    console.said.clear()
    with _held_back():
        page = command()()
        summary = [*page.summary, *console.said, *console.notes()]
        with naming_faults(report):
            html.save(dataclasses.replace(page, summary=summary), report.absolute())  # A ~ is the shell's to expand.
    console.remarks.append(f"Wrote the report {report}.")


def for_typer(command: Callable[..., Report]) -> Callable[..., None]:
    """The command, with --workers and --report. A parameter that is a dataclass becomes an option for each field."""
    own = inspect.signature(command).parameters
    groups = {
        name: inspect.signature(each.annotation).parameters
        for name, each in own.items()
        if isinstance(each.annotation, type) and dataclasses.is_dataclass(each.annotation)
    }

    @functools.wraps(command)
    def run(workers: int | None, report: Path | None, **given: Any) -> None:
        for name, value in given.items():
            if isinstance(value, list) and value and isinstance(value[0], Path):
                given[name] = _expand_wildcards(value)
        arguments = {name: given[name] for name in own if name not in groups}
        for name, fields in groups.items():
            arguments[name] = own[name].annotation(**{field: given[field] for field in fields})
        files = arguments["files"]
        files.inputs = _paths(given, "output") + (arguments["model"].truth_files if "model" in arguments else [])
        files.several = len(_paths(given, "output", *_STORED)) > 1
        with _working(workers, given.get("cluster"), given.get("device")):
            if report is None:
                command(**arguments)
            else:
                _reported(functools.partial(command, **arguments), report, given.get("output"), files.inputs)

    # Typer reads a command's options from its signature.
    keyword = inspect.Parameter.KEYWORD_ONLY
    spread = [each.replace(kind=keyword) for name in own for each in groups.get(name, {name: own[name]}).values()]
    spread += [inspect.Parameter(name, keyword, default=None, annotation=option) for name, option in _SHARED.items()]
    run.__signature__ = inspect.Signature(spread)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in spread}
    return run
