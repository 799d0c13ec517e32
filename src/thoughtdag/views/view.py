"""`view`: rendering of traces, runs, reports, plans and processes as an HTML page or a picture."""

import html
import tempfile
import webbrowser
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from thoughtdag.analysis.audits.analyses import AnalysisChoice
from thoughtdag.analysis.audits.method import Method
from thoughtdag.analysis.graders import GraderChoice
from thoughtdag.analysis.readers.fields import FormatChoice, ReadOptions
from thoughtdag.auditing.comparison import Comparison
from thoughtdag.common.events import Listener
from thoughtdag.common.output_files import check_output, replacing
from thoughtdag.engine.runtime.storage.store import StoreChoice
from thoughtdag.errors import InputError
from thoughtdag.inputs.files import FilePath
from thoughtdag.views.overviews import ItemTally, overview_of_comparison
from thoughtdag.views.pages.comparisons import comparison_page
from thoughtdag.views.pages.data import subject_data
from thoughtdag.views.pages.html_file import document
from thoughtdag.views.pages.reports import overview_page, report_page
from thoughtdag.views.scenes.calls import CALLS
from thoughtdag.views.sources import Found, Gatherer, ItemList, graph_of_problem
from thoughtdag.views.subjects import Subject

_KINDS = {".html": "html", ".htm": "html", ".svg": "svg", ".png": "png", ".pdf": "pdf"}


def view(
    *sources: object,
    output: FilePath | None = None,
    id: str | None = None,
    problem: str | None = None,
    calls: bool = False,
    answers: FilePath | None = None,
    format: FormatChoice = None,
    fields: Mapping[str, str] | None = None,
    grader: GraderChoice = "auto",
    analyses: Sequence[AnalysisChoice] = (),
    jobs: int | None = 1,
    store: StoreChoice = None,
    listener: Listener | None = None,
) -> Path:
    """Render traces, runs, reports, a plan or a process as a self-contained HTML page, or as a picture.

    One trace, run, plan or process is drawn as a graph. Many traces give a report, or charts in a picture.

    Args:
        sources: Files, folders, `-` for standard input, runs' ids, or objects: a trace, a graph, a plan, a process,
            or the result of a flow, `solve`, `audit`, `compare` or `evaluate`.
        output: The .html, .svg, .png or .pdf file to write. Without it, a temporary page opens in the browser.
        id: Show only the trace with this id.
        problem: Show the graph of all the samples of the problem with this id.
        calls: Show one run's graph of calls in place of its reasoning steps.
        answers: A file of gold answers.
        format: The format of the sources' replies, or a reader or its name. Default: detected from the content.
        fields: The sources' own names for fields, such as `{"gold": "label"}`.
        grader: A grader's name, or a function of the output and the row.
        analyses: As for `audit`. Each is a column and a filter of the report.
        jobs: The most processes to audit with, or None for all cores.
        store: The path or URL of the store in which to look up runs' ids.
        listener: Gets progress and notices.

    Returns:
        The path of the file that was written.

    Raises:
        InputError: A source cannot be read or shown as asked, no trace has the `id`, or `output` cannot be written.

    Example:
        >>> view("examples/traces.jsonl", output="report.html").name
        'report.html'
    """
    listener = listener or Listener()
    kind = "html" if output is None else _kind_of(Path(output), [*sources, answers])
    if (method := Method(grader, analyses=analyses)).asks_a_model:
        raise InputError("view asks no model. In Python, give it the result of audit; or use `compare -o PAGE.html`.")
    if problem is not None:
        options = {"answers": answers, "format": format, "fields": fields, "grader": grader, "store": store}
        sources = (graph_of_problem(sources, problem, id=id, **options),)
    found = Gatherer(ReadOptions.of(format, fields), store, answers, id, jobs, method).gather(sources)
    if calls:
        found = _calls_only(found)
    content = _page(found, listener).encode() if kind == "html" else _picture(found, kind, listener)
    if output is not None:
        with replacing(output) as written:
            written.write(content)
        return Path(output)
    with tempfile.NamedTemporaryFile(prefix="thoughtdag-", suffix=".html", delete=False) as file:
        file.write(content)
    if not webbrowser.open(Path(file.name).as_uri()):
        listener.notice("No browser could be started. Open the file yourself.")
    return Path(file.name)


def notebook_html(source: object) -> str:
    """For Jupyter's `_repr_html_`. The frame keeps the page and the notebook from touching each other."""
    page = html.escape(_page(Gatherer().gather([source]), Listener()))
    style = "width: 100%; height: 640px; border: 1px solid #8884; border-radius: 6px"
    return f'<iframe sandbox="allow-scripts" title="thoughtdag" style="{style}" srcdoc="{page}"></iframe>'


def _page(found: Found, listener: Listener) -> str:
    if isinstance(found, Subject):
        return document(found.title, {"subject": subject_data(found)})
    if isinstance(found, Comparison):
        return comparison_page(found, listener)
    return report_page(found, listener) if isinstance(found, ItemList) else overview_page(found)


def _picture(found: Found, kind: str, listener: Listener) -> bytes:
    from thoughtdag.views.pictures.charts import overview_picture
    from thoughtdag.views.pictures.graphs import subject_picture

    if isinstance(found, Subject):
        return subject_picture(found, kind, listener)
    if isinstance(found, ItemList):
        tally = ItemTally(across_files=found.across_files)
        for item in found.items:
            tally.add(item)
        found = tally.overview(found.title, found.facts, found.summary)
    return overview_picture(overview_of_comparison(found) if isinstance(found, Comparison) else found, kind, listener)


def _calls_only(found: Found) -> Subject:
    names = [scene.name for scene in found.scenes] if isinstance(found, Subject) else []
    if not isinstance(found, Subject) or CALLS not in names:
        raise InputError("--calls shows the calls of one run. Name a run, or one attempt of an eval with --id.")
    return replace(found, scenes=found.scenes[names.index(CALLS) :], findings=(), audit_with_thinking=None)


def _kind_of(output: Path, inputs: Sequence[object]) -> str:
    """The output's file type. A bad path is refused here, before the work is done."""
    check_output(output, inputs, (".html", ".svg", ".png", ".pdf") if output.suffix.lower() != ".htm" else ())
    return _KINDS[output.suffix.lower()]
