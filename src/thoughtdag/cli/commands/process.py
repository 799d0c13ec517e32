"""`thoughtdag process` and its subcommands: compile and run lagom.md processes, and answer their requests."""

import contextlib
import functools
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated

import typer

from thoughtdag.cli.options import AsJson, Queue, Store, TemporalAddress, text_or_input, with_run_flags
from thoughtdag.cli.output import show, store_flag, tell
from thoughtdag.cli.process_io import print_json, read_output, read_variables, show_answer, show_status
from thoughtdag.cli.typer_app import App, example
from thoughtdag.common.strings import counted
from thoughtdag.errors import InputError

if TYPE_CHECKING:
    from thoughtdag.engine.runtime.options import RunOptions
    from thoughtdag.processes import Status

app = App()

File = Annotated[
    str, typer.Argument(metavar="FILE", help="A .lagom.md, a .lagom.json or a ProcessDAG; - reads standard input.")
]
Run = Annotated[str, typer.Argument(metavar="RUN", help="The run's id.")]
Gate = Annotated[str, typer.Argument(metavar="GATE", help="The id of the gate, or of a node that needs approval.")]
By = Annotated[str, typer.Option(metavar="NAME", help="Who answers. It is recorded, and is not authentication.")]
Comment = Annotated[str, typer.Option(metavar="TEXT", help="Kept in the history, and given to steps that revise.")]
Variables = Annotated[
    list[str] | None, typer.Option("--var", metavar="NAME=VALUE", help="A variable: JSON if it parses, else text.")
]
Tools = Annotated[str | None, typer.Option(metavar="FILE.py", help="The functions that steps name as their tool.")]
Url = Annotated[str | None, typer.Option("--url", metavar="URL", help="The address by which people reach the inbox.")]
Wait = Annotated[bool, typer.Option("--wait", help="Stay alive until the run ends, and act on answers as they come.")]

_EXIT_STATUS = {"completed": 0, "running": 3, "waiting": 3}


@app.callback(epilog=example("process run examples/refund.lagom.md --var order=A-1001 --var amount=900 --dry-run"))
def process() -> None:
    """Run a procedure that is written in Markdown. Its steps are for tools, models and people."""


@app.with_example("process compile examples/refund.lagom.md --json")
def compile(file: File, as_json: AsJson = False) -> None:
    """Check a document, and show its graph. Nothing in it is executed."""
    from thoughtdag import processes
    from thoughtdag.views.terminal.processes import process_view

    compiled = processes.compile(file)
    print_json(compiled.to_json()) if as_json else show(*process_view(compiled))


@app.with_example(
    "process run examples/refund.lagom.md --tools examples/refund_tools.py --var order=A-1001 --var amount=900"
)
@with_run_flags
def run(
    options: "RunOptions",
    file: File,
    variables: Variables = None,
    tools: Tools = None,
    run_id: Annotated[
        str | None, typer.Option(metavar="ID", help="The run's id. If that run exists, it is resumed.")
    ] = None,
    notify: Annotated[
        str | None, typer.Option(metavar="COMMAND", help="A command to run when somebody has to act. It reads JSON.")
    ] = None,
    wait: Wait = False,
    temporal: TemporalAddress = None,
    queue: Queue = "thoughtdag",
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show the path that these variables take.")] = False,
    as_json: AsJson = False,
) -> None:
    """Start a run, and take it as far as it can go."""
    from thoughtdag import processes
    from thoughtdag.cli.progress import watched
    from thoughtdag.views.terminal.processes import preview_view

    given = read_variables(variables)
    if dry_run:
        preview = processes.dry_run(file, given)
        print_json(preview.to_json()) if as_json else show(*preview_view(preview))
        raise typer.Exit(int(preview.fails))
    start: Callable[..., Status] = processes.run
    if temporal:
        from thoughtdag import cluster

        start = functools.partial(cluster.run_process, temporal=cluster.Temporal(temporal, queue))
    with watched(options) as watching:
        reached = start(file, given, tools=tools, run_id=run_id, notify=notify, wait=wait, **watching)
    show_status(reached, options.get("store"), as_json)
    raise typer.Exit(_EXIT_STATUS.get(reached.status, 1))


@app.with_example("process resume --due")
@with_run_flags
def resume(
    options: "RunOptions",
    run: Annotated[str | None, typer.Argument(metavar="RUN", help="The run's id.")] = None,
    due: Annotated[
        bool, typer.Option("--due", help="Resume every run that has a new answer or an expired timer.")
    ] = False,
    retry: Annotated[bool, typer.Option("--retry", help="Try the steps that failed again.")] = False,
    variables: Variables = None,
    tools: Tools = None,
    wait: Wait = False,
    as_json: AsJson = False,
) -> None:
    """Act on a run's answers and timers, and go on."""
    from thoughtdag import processes
    from thoughtdag.cli.progress import watched
    from thoughtdag.views.terminal.processes import headline

    if due == (run is not None) or (due and (retry or wait or variables)):
        raise InputError("Give a run's id, or else --due, which goes without --retry, --var and --wait.")
    if run is not None:
        with watched(options) as watching:
            given = read_variables(variables)
            reached = processes.resume(run, retry=retry, variables=given, tools=tools, wait=wait, **watching)
        show_status(reached, options.get("store"), as_json)
        raise typer.Exit(_EXIT_STATUS.get(reached.status, 1))
    with watched(options) as watching:
        resumed = processes.resume_due(tools=tools, **watching)
    if as_json:
        print_json({"runs": [each.to_json() for each in resumed]})
    else:  # It prints nothing when nothing is due, so that cron sends no mail.
        for each in resumed:
            show(headline(each), *([f"  {each.error}"] if each.error else []))
    raise typer.Exit(int(any(each.error for each in resumed)))


@app.with_example("process approve refund-1 sign-off --by finance-lead")
def approve(run: Run, gate: Gate, by: By, comment: Comment = "", store: Store = None, as_json: AsJson = False) -> None:
    """Record an approval."""
    from thoughtdag import processes

    show_answer(run, processes.approve(run, gate, by=by, comment=comment, store=store), store, as_json)


@app.with_example('process reject notice-1 review --by editor --comment "Say when it ends."')
def reject(
    run: Run,
    gate: Gate,
    by: By,
    comment: Comment = "",
    back_to: Annotated[
        str | None, typer.Option(metavar="STEP", help="Redo the work from this step, which must be in sendBackTo.")
    ] = None,
    store: Store = None,
    as_json: AsJson = False,
) -> None:
    """Record a rejection. The gate says whether that aborts, revises or escalates."""
    from thoughtdag import processes

    show_answer(run, processes.reject(run, gate, by=by, comment=comment, back_to=back_to, store=store), store, as_json)


@app.with_example("""process complete hire-7 interview --by recruiter --output '{"score": 4}'""")
def complete(
    run: Run,
    step: Annotated[str, typer.Argument(metavar="STEP", help="The id of a manual step, a decision or evidence.")],
    by: By,
    output: Annotated[
        str | None,
        typer.Option(
            metavar="JSON", help="The result, the option or an object of the evidence; - reads standard input."
        ),
    ] = None,
    redo: Annotated[bool, typer.Option("--redo", help="Let a correction run steps a second time.")] = False,
    store: Store = None,
    as_json: AsJson = False,
) -> None:
    """Answer a manual step, a decision or a request for evidence. Answering again corrects the answer."""
    from thoughtdag import processes

    value = None
    if output is not None:
        value = read_output(text_or_input(output), processes.status(run, store=store).process.nodes.get(step))
    show_answer(run, processes.complete(run, step, by=by, output=value, redo=redo, store=store), store, as_json)


@app.with_example("process status refund-1")
def status(run: Run, store: Store = None, as_json: AsJson = False) -> None:
    """Show where a run stands."""
    from thoughtdag import processes

    show_status(processes.status(run, store=store), store, as_json)


@app.with_example("process inbox --for finance-lead")
def inbox(
    who: Annotated[str | None, typer.Option("--for", metavar="NAME", help="Only what waits for this name.")] = None,
    store: Store = None,
    as_json: AsJson = False,
) -> None:
    """List what waits for whom, and until when."""
    from thoughtdag import processes
    from thoughtdag.processes.queries import answered_runs
    from thoughtdag.views.terminal.processes import inbox_view

    requests = processes.inbox(who, store=store)
    if as_json:
        return print_json({"inbox": [request.to_json() for request in requests]})
    show(*inbox_view(requests, store_flag(store)))
    if runs := answered_runs(store):
        resume = f"thoughtdag process resume --due{store_flag(store)}"
        tell(f"More may follow from new answers in {counted(len(runs), 'run')}. To act on them: {resume}")
    return None


@app.with_example("process history refund-1")
def history(run: Run, store: Store = None, as_json: AsJson = False) -> None:
    """Show who did what in a run, and when."""
    from thoughtdag import processes
    from thoughtdag.views.terminal.processes import history_view

    events = processes.history(run, store=store)
    if as_json:
        print_json({"run": run, "events": [event.to_json() for event in events]})
    else:
        show(*history_view(events, processes.status(run, store=store).process))


@app.with_example("process cancel refund-1 --by support-agent")
def cancel(
    run: Run,
    by: Annotated[str | None, typer.Option(metavar="NAME", help="Who cancels it.")] = None,
    comment: Annotated[str, typer.Option(metavar="TEXT", help="Why.")] = "",
    store: Store = None,
    as_json: AsJson = False,
) -> None:
    """End a run for good, and stop its running steps."""
    from thoughtdag import processes

    cancelled = processes.cancel(run, by=by, comment=comment, store=store)
    print_json({"success": True} | cancelled.to_json()) if as_json else show(f"Run {run} is cancelled.")


@app.with_example("process serve --port 8321")
@with_run_flags
def serve(
    options: "RunOptions",
    host: Annotated[str, typer.Option(metavar="ADDRESS", help="Where to listen.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(metavar="N", min=0, max=65535, help="0 takes any free port.")] = 8321,
    url: Url = None,
    tools: Annotated[
        str | None, typer.Option(metavar="FILE.py", help="Tools for runs whose own tools file is missing.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Serve the web inbox. It also resumes runs when an answer or a deadline comes."""
    from thoughtdag import inbox
    from thoughtdag.cli.progress import Notices

    def ready(address: str) -> None:
        advice = "To let somebody in: thoughtdag process link NAME"
        print_json({"url": address}) if as_json else show(f"The inbox is at {address}", advice)
        sys.stdout.flush()
        sys.stdout = sys.stderr  # what tools print is not the result

    with contextlib.redirect_stdout(sys.stdout):
        inbox.serve(host=host, port=port, url=url, ready=ready, tools=tools, **options | {"listener": Notices()})


@app.with_example("process link finance-lead")
def link(
    name: Annotated[str, typer.Argument(metavar="NAME", help="The person, as approvers and owner name them.")],
    expires: Annotated[str, typer.Option(metavar="DURATION", help="How long it works.")] = "7d",
    url: Url = None,
    revoke: Annotated[bool, typer.Option("--revoke", help="Cancel this person's earlier links.")] = False,
    store: Store = None,
    as_json: AsJson = False,
) -> None:
    """Make a person's signed link into the web inbox. Whoever has it can answer in their name."""
    from thoughtdag import processes

    address = processes.link(name, expires=expires, url=url, revoke=revoke, store=store)
    print_json({"url": address}) if as_json else show(address)
