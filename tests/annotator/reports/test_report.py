import csv
import html
import io
import json
import os
import re
import shutil
import subprocess

import pytest

from annotator import cli
from annotator.notes import Note
from annotator.reports.page import page
from annotator.reports.review import Review
from annotator.scoring.summary import Summary
from tests.builders.structures import write
from tests.builders.vcfs import F508DEL, R175H, info_line, vcf

MARKUP = "<img src=x onerror=\"document.title='run'\">&amp;{0}"
ID = f"=1</td></table><script>document.title='run'</script>{MARKUP}"
VARIANTS = [
    "chr7 117559590 ID ATCT A . PASS gnomAD_AF=0.008 GT 0/1 0/1",
    "chr12 25245350 ID C T . LowQual . GT 0/1 0/0",
    "chr12 25245350 ID C A . PASS . GT 0/1 ./.",
    "chr17 7675088 ID C T . PASS gnomAD_AF=4e-6 GT 1/1 0/0",
    "chr6_GL000251v2_alt 3243 ID A G . PASS . GT 0/1 0/0",
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    lines = ["##fileformat=VCFv4.2", info_line("gnomAD_AF")]
    lines += [f"#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\t{ID}\tPATIENT"]
    lines += [each.replace(" ", "\t").replace("ID", ID) for each in VARIANTS]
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


def data_of(page):
    return json.loads(re.search('id="data">(.*?)</script>', page.read_text())[1])


def test_page_has_the_vcfs_scores_and_no_markup_or_sample(folder):
    text, data = (folder / "report.html").read_text(), data_of(folder / "report.html")
    scores = re.findall(r"(?:GAE|SHINE)=([\d.]+)", (folder / "out.vcf").read_text())
    assert re.findall(r'"(\d\.\d{4})"', json.dumps(data)) == sorted(scores, reverse=True)
    assert (len(data["rows"]), data["samples"]) == (5, [])
    assert not any(each in text for each in ("<img", str(folder), "PATIENT", "0/1"))
    assert text.count("<script") == 2


def test_page_explains_every_note_even_when_nothing_was_scored(packaged):
    review = Review(packaged.scorer, [], None, None, True)
    review.summary.notes.update(name for note in Note for name in note.names)
    html = page(Summary(), review, "\udcff.vcf").encode().decode()
    assert len(re.findall(r'<td class="number">1</td><td>\w', html)) == len(Note)


def test_page_says_if_it_left_rows_out(folder, tmp_path, monkeypatch):
    monkeypatch.setattr("annotator.reports.review.MOST_ROWS", 2)
    assert (
        cli.run(
            [
                f"{folder}/out.vcf",
                "--assembly=GRCh38",
                f"-o{os.devnull}",
                f"--report={tmp_path}/r.html",
            ]
        )
        == 0
    )
    assert "only the 2 highest-scoring of 5 alleles" in (tmp_path / "r.html").read_text()
    assert data_of(tmp_path / "r.html")["rows"] == data_of(folder / "report.html")["rows"][:2]


# Run by a page that frames the report: it looks, types and clicks as a reader does.
PROBE = """<iframe src="report.html"></iframe><pre></pre><script>onload = async () => {
const page = frames[0].document, table = page.getElementById("alleles"), form = page.forms[0];
const heads = [...table.querySelectorAll("th button")];
const column = name => [...table.tBodies[0].rows].map(
  row => row.cells[heads.findIndex(head => head.textContent === name)].textContent);
const sortedBy = name => (heads.find(head => head.textContent === name).click(), column(name));
const where = choices => {
  form.reset();
  Object.entries(choices).forEach(([name, value]) => form.elements[name].value = value);
  form.dispatchEvent(new Event("input"));
  return column("Gene").sort().join(" ");
};
const seen = {
  title: page.title, heading: page.querySelector("h1").textContent,
  gae: [sortedBy("GAE"), sortedBy("GAE")], places: [sortedBy("Variant"), sortedBy("Variant")][1],
  samples: [...form.elements.sample.options].map(option => option.text),
  views: [
    {sample: 1}, {sample: 0, zygosity: "hom"}, {filter: "LowQual"}, {inheritance: "AR SD"},
    {frequency: "0.001"}, {points: "withheld"}, {points: "1", search: "cftr, p.Arg175"},
  ].map(where),
};
table.tBodies[0].rows[1].click();
seen.opened = [...table.querySelectorAll("dd")].map(each => each.textContent);
seen.domains = table.querySelectorAll("svg .domain").length;
seen.elements = page.querySelectorAll("img, script, [src], [href]").length;
let saved;
frames[0].URL.createObjectURL = file => (saved = file, "#");
frames[0].HTMLAnchorElement.prototype.click = () => {};
page.getElementById("save").click();
seen.saved = await saved.text();
document.querySelector("pre").textContent = JSON.stringify(seen);
}</script>"""


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_page_does_its_jobs_and_keeps_markup_as_text_in_a_browser(folder, tmp_path):
    options = "--assembly=GRCh38", f"-o{os.devnull}", f"--report={tmp_path}/report.html"
    assert cli.run([str(folder / f"{MARKUP}.vcf"), *options, "--samples=all"]) == 0
    (tmp_path / "probe.html").write_text(PROBE)
    run = ["chromium", "--headless", "--no-sandbox", "--disable-gpu", "--dump-dom"]
    run += ["--disable-background-networking", "--allow-file-access-from-files"]
    run += ["--virtual-time-budget=20000", f"--user-data-dir={tmp_path}/profile"]
    run += [(tmp_path / "probe.html").as_uri()]
    dom = subprocess.run(run, capture_output=True, text=True, check=True, timeout=120).stdout
    seen = json.loads(html.unescape(re.search("<pre>(.*)</pre>", dom)[1]))
    assert (seen["title"], seen["heading"]) == (f"vcf-annotate: {MARKUP}.vcf", f"{MARKUP}.vcf")
    assert (seen["samples"], seen["elements"]) == (["any", ID, "PATIENT"], 2)
    scores = sorted(filter(None, seen["gae"][0]))
    assert seen["gae"] == [[*reversed(scores), "", ""], [*scores, "", ""]]
    assert [place[3:5] for place in seen["places"]] == ["6_", "7-", "12", "12", "17"]
    assert seen["views"] == ["CFTR", "TP53", "KRAS", "CFTR", " KRAS KRAS TP53", "", "CFTR TP53"]
    assert {ID, "NM_000546.6 c.524G>A p.Arg175His", f"{ID}: hom 1/1"} <= {*seen["opened"]}
    assert seen["domains"]
    saved = [*csv.DictReader(io.StringIO(seen["saved"]), dialect="excel-tab")]
    assert [(row["VA_GENE"], row["ID"], row["PATIENT"]) for row in saved] == [
        ("CFTR", f"'{ID}", "het 0/1"),
        ("TP53", f"'{ID}", "no 0/0"),
    ]


def test_two_inputs_with_one_file_name_are_two_samples(tmp_path):
    names = []
    for folder, record in ("a", R175H), ("b", F508DEL), ("c", R175H):
        source = write(tmp_path / folder, {"calls.vcf": vcf(record).decode()}) / "calls.vcf"
        assert cli.run([str(source), f"-o{os.devnull}", f"--stats={tmp_path}/stats.json"]) == 0
        names += json.loads((tmp_path / "stats.json").read_text())["data"]
    assert names[0] == names[2] != names[1] and names[0].startswith("calls-")
