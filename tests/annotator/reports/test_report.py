import html
import json
import os
import re
import shutil
import subprocess

import pytest

from annotator import cli
from annotator.notes import Note
from annotator.reports.page import page
from annotator.scoring.summary import Summary
from tests.builders.structures import write
from tests.builders.vcfs import F508DEL, R175H, vcf

MARKUP = "<img src=x onerror=\"document.title='run'\">&amp;{0}"
ID = f"</td></table><script>document.title='run'</script>{MARKUP}"
VARIANTS = [
    ("chr7", 117559590, "ATCT", "A"),
    ("chr12", 25245350, "C", "T"),
    ("chr12", 25245350, "C", "A"),
    ("chr17", 7675088, "C", "T"),
    ("chr6_GL000251v2_alt", 3243, "A", "G"),
]
# Run by the page that frames the report: it looks, and clicks as a reader does.
PROBE = """<iframe src="report.html"></iframe><pre></pre><script>onload = () => {
const page = frames[0].document, top = page.getElementById("top");
const column = i => [...top.tBodies[0].rows].map(row => row.cells[i].textContent);
const sortedBy = i => (top.querySelectorAll("button")[i].click(), column(i));
document.querySelector("pre").textContent = JSON.stringify({
  title: page.title, heading: page.querySelector("h1").textContent, ids: column(1),
  elements: page.querySelectorAll("img, script, [src], [href]").length,
  bars: page.querySelectorAll("svg rect").length,
  gae: [sortedBy(5), sortedBy(5)], places: [sortedBy(0), sortedBy(0)][1],
});
}</script>"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    lines = ["##fileformat=VCFv4.2", "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\t" + ID]
    lines += [f"{c}\t{p}\t{ID}\t{ref}\t{alt}\t.\t.\t.\tGT\t0/1" for c, p, ref, alt in VARIANTS]
    source = folder / f"{MARKUP}.vcf"
    source.write_text("\n".join(lines) + "\n")
    outputs = [f"-o{folder}/out.vcf", f"--report={folder}/report.html", f"--stats={folder}/s.json"]
    assert cli.run([str(source), "--assembly=GRCh38", *outputs]) == 0
    return folder


def test_stats_are_multiqc_custom_content(folder):
    text = (folder / "s.json").read_text()
    stats = json.loads(text)
    assert (stats["id"], stats["plot_type"]) == ("vcf_annotate", "table")
    assert stats["assembly"] == "GRCh38"
    ((name, counts),) = stats["data"].items()
    assert (
        re.sub("-[0-9a-f]{8}", "", name) == "_img src=x onerror=_document.title=_run____amp;{0}.vcf"
    )
    expected = {"records": 5, "GAE": 3, "SHINE": 1, "unscored": 1, "no_transcript": 1}
    assert expected.items() <= counts.items()
    points = re.findall(r"VA_ACMG=(-?\d)", (folder / "out.vcf").read_text())
    assert counts["PP3"] == sum(int(value) > 0 for value in points)
    assert counts["BP4"] == sum(int(value) < 0 for value in points)
    assert str(folder) not in text


def test_page_shows_the_vcfs_scores_and_no_markup(folder):
    page = (folder / "report.html").read_text()
    scores = re.findall(r"(?:GAE|SHINE)=([\d.]+)", (folder / "out.vcf").read_text())
    assert re.findall(r">(\d\.\d{4})<", page) == sorted(scores, reverse=True)
    assert "<img" not in page
    assert page.count("<script") == 1
    assert str(folder) not in page


def test_page_explains_every_note_even_when_nothing_was_scored():
    summary = Summary()
    summary.notes.update(name for note in Note for name in note.names)
    html = page(summary, "\udcff.vcf").encode().decode()
    assert len(re.findall(r'<td class="number">1</td><td>\w', html)) == len(Note)


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_page_sorts_and_keeps_markup_as_text_in_a_browser(folder):
    (folder / "probe.html").write_text(PROBE)
    run = ["chromium", "--headless", "--no-sandbox", "--disable-gpu", "--dump-dom"]
    run += ["--disable-background-networking", "--allow-file-access-from-files"]
    run += [f"--user-data-dir={folder}/profile", (folder / "probe.html").as_uri()]
    dom = subprocess.run(run, capture_output=True, text=True, check=True, timeout=120).stdout
    seen = json.loads(html.unescape(re.search("<pre>(.*)</pre>", dom)[1]))
    assert (seen["title"], seen["heading"]) == (f"vcf-annotate: {MARKUP}.vcf", f"{MARKUP}.vcf")
    assert seen["ids"] == [ID] * 4
    assert (seen["elements"], seen["bars"]) == (1, 40)
    scores = sorted(filter(None, seen["gae"][0]))
    assert seen["gae"] == [[*reversed(scores), ""], [*scores, ""]]
    assert [place.split("-")[0] for place in seen["places"]] == ["chr7", "chr12", "chr12", "chr17"]


def test_two_inputs_with_one_file_name_are_two_samples(tmp_path):
    names = []
    for folder, record in ("a", R175H), ("b", F508DEL), ("c", R175H):
        source = write(tmp_path / folder, {"calls.vcf": vcf(record).decode()}) / "calls.vcf"
        assert cli.run([str(source), f"-o{os.devnull}", f"--stats={tmp_path}/stats.json"]) == 0
        names += json.loads((tmp_path / "stats.json").read_text())["data"]
    assert names[0] == names[2] != names[1] and names[0].startswith("calls-")
