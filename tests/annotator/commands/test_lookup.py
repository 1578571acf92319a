import csv
import gzip
import io
import re
from xml.etree import ElementTree

import numpy as np
import openpyxl
import pytest

from annotator import Matrix, cli
from annotator.reports.heat_map import heat_map
from annotator.reports.svg import colour
from annotator.scoring.fields import FIELDS

SVG = "{http://www.w3.org/2000/svg}"
CHANGES = ["p.Arg175His", "p.Phe508del"]


@pytest.fixture
def lookup(capfd, tmp_path, known_store):
    """The exit code, the rows and standard error."""

    def run(*arguments, table=None):
        if table is not None:
            path = tmp_path / "table.csv"
            path.write_bytes(table.encode() if isinstance(table, str) else table)
            arguments = (*arguments, "--table", path)
        code = cli.run(["lookup", f"--store={known_store}", *map(str, arguments)])
        out, err = capfd.readouterr()
        return code, list(csv.DictReader(io.StringIO(out), dialect="excel-tab")), err

    return run


def fields(row):
    return {field: row[field] for field in FIELDS if row.get(field, ".") != "."}


def test_gives_what_the_command_writes(lookup, tmp_path, known_store):
    (tmp_path / "in.vcf").write_text(
        "##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n"
        "17\t7675088\t.\tC\tT\t.\t.\tCADD_PHRED=23.5\n7\t117559590\t.\tATCT\tA\t.\t.\t.\n"
    )
    options = [f"-o{tmp_path}/out.vcf", "--assembly=GRCh38", f"--store={known_store}"]
    assert cli.run([f"{tmp_path}/in.vcf", *options]) == 0
    infos = [line.split("\t")[7] for line in (tmp_path / "out.vcf").read_text().splitlines()[-2:]]
    expected = [dict(pair.split("=") for pair in info.split(";")) for info in infos]
    del expected[0]["CADD_PHRED"]

    table = "variant;CADD PHRED\n17-7675088-C-T;23,5\nchr7:117559590 ATCT>A;\n"
    assert [fields(row) for row in lookup(table=table)[1]] == expected
    expected[0].pop("GAE_CADD")
    expected[1].pop("VA_HGVSC")  # two deletions of bases remove that residue
    code, rows, _ = lookup("TP53:p.R175H", "CFTR:p.Phe508del")
    assert (code, [fields(row) for row in rows]) == (0, expected)


def test_names_the_assembly(lookup):
    _, (row,), _ = lookup("17-7578406-C-T", "--assembly", "grch37")
    assert (row["assembly"], row["VA_HGVSP"]) == ("GRCh37", "p.Arg175His")


def test_points_out_positions_of_the_other_assembly(lookup):
    code, (wrong, intergenic, stop), err = lookup("7-140453136-A-T", "1-20000-A-G", "TP53:R175*")
    assert (code, fields(wrong)) == (0, {})
    assert wrong["message"] == "check --assembly: on GRCh37 it is BRAF p.Val600Glu"
    assert intergenic["message"] == stop["message"] != wrong["message"]
    assert err.endswith("not on GRCh38: 1 of 3\n")


@pytest.mark.parametrize(
    "table",
    [
        "chrom,pos,ref,alt\n17,7675088,C,T\n7,117559590,ATCT,A\n",
        '\ufeff"#CHROM";"Pos";"REF";"Alt"\r\nchr17;7.675.088;c;t\r\n;;;\r\n7;117559590,0;ATCT;A',
        'Variants\r\rChr\tPosition\tRef\tAlt\t\r17\t"7,675,088"\tC\tT\t\r7\t117559590\tATCT\tA\t\r',
        "sep=;\nGene Symbol;Protein change\nTP53;R175H\nGene Symbol;Protein change\nCFTR;F508del",
        'Gene,Variant,Note\nTP53, p.(Arg175His) ,"two\nlines"\nCFTR,7-117559590-ATCT-A\n',
        "chr,pos,ref,alt,gene,hgvsp\n17,7675088,C,T,,\n7,117559591,TCT,-,CFTR,p.F508del\n",
        "chrom,pos,ref,alt\n17.0,7.675088E+06,C,T\n7.0,117559590.0,ATCT,A\n",
        " Gene \t Protein change \nTP53\tR175H\nCFTR\tF508del\n",
        "gene  hgvsp\nTP53  p.R175H\nCFTR  p.F508del\n",
        "variant,cadd_phred\nTP53:p.R175H,n/a\nCFTR:p.F508del,NaN\n",
        'Variants\nvariant,note\nTP53:p.R175H,"hot" spot\nCFTR:p.F508del,\n',
        "chr;pos;ref;alt;build\n17,0;7675088;C;T;38\n7,0;117559590;ATCT;A;hg38\n",
        "TP53:p.R175H\n\n7,117559590,ATCT,A\n",
        ",variant\n0,17-7675088-C-T\n1,CFTR:p.F508del\n",
        "Gene,HGVSc\nTP53,c.524G>A\nCFTR,1521_1523del\n",
        "NM_000546.6(TP53):c.524G>A (p.Arg175His)\nchr7:g.117559592_117559594del\n",
        "Chr\tStart\tEnd\tRef\tAlt\n17\t7675088\t7675088\tC\tT\n7\t117559592\t117559594\tCTT\t-\n",
        "## VEP\n#Uploaded_variation\tLocation\tAllele\tGene\n"
        "rs1\t17:7675088\tT\t-\nrs2\t7:117559592-117559594\t-\t-\n",
        "variant,build\n17_7578406_C_T,hg19\nchr7:g.117559592_117559594del,hg38\n",
        gzip.compress(b"variant\nTP53:p.R175H\nCFTR:p.F508del\n", mtime=0),
    ],
)
def test_reads_tables_as_they_are_saved(lookup, table):
    code, rows, _ = lookup(table=table)
    assert (code, [row["VA_HGVSP"] for row in rows]) == (0, CHANGES)


def test_a_maf_is_read_by_its_coordinates_and_its_build(lookup):
    table = """#version 2.4
Hugo_Symbol NCBI_Build Chromosome Start_Position End_Position Reference_Allele \
Tumor_Seq_Allele1 Tumor_Seq_Allele2 Protein_Change
RUNX1 37 21 36259153 36259153 G G A p.P86L
TP53 37 17 7578406 7578406 C T C p.R175H
EGFR 37 7 55242465 55242479 GGAATTAAGAGAAGC GGAATTAAGAGAAGC - p.E746_A750del
EGFR 37 7 55249012 55249013 - - GGT p.D770_N771insG
TP53 37 17 7578406 7578406 C C - p.R175fs
""".replace(" ", "\t")
    code, (other_isoform, *rows), _ = lookup(table=table)
    assert (code, other_isoform["VA_HGVSP"]) == (0, "p.Pro113Leu")
    assert "RUNX1:p.P86L does not agree" in other_isoform["message"]
    changes = ["p.Arg175His", "p.Glu746_Ala750del", "p.Asp770_Asn771insGly", "."]
    assert [row["VA_HGVSP"] for row in rows] == changes
    assert not any("agree" in row["message"] for row in rows)
    assert {row["assembly"] for row in rows} == {"GRCh37"}
    assert rows[1]["genomic"] == "7-55242464-AGGAATTAAGAGAAGC-A"


@pytest.mark.parametrize("ends", ["55249012,55249012", "55249012,55249013", "55249013,55249012"])
def test_an_insertion_is_read_as_annovar_a_maf_or_vep_places_it(lookup, ends):
    _, (row,), _ = lookup("--assembly=GRCh37", table=f"chr,start,end,ref,alt\n7,{ends},-,GGT\n")
    assert row["VA_HGVSP"] == "p.Asp770_Asn771insGly"


def test_a_row_says_if_its_name_was_used_in_place_of_its_position(lookup):
    table = "chr,pos,ref,alt,gene,hgvsp\n17,7675088,C,,TP53,R175H\n17,7675088,C,T,TP53,R175H\n"
    _, (by_name, whole), _ = lookup(table=table)
    assert (fields(by_name), whole["message"]) == (fields(whole), ".")
    assert "its name was read" in by_name["message"]


def test_a_start_that_counts_from_zero_is_refused(lookup):
    code, _, err = lookup(table="chrom,start,end,ref,alt\n17,7675087,7675088,C,T\n")
    assert code == 1
    assert "counts from 0" in err


def workbook(**sheets):
    book, data = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(data)
    return data.getvalue()


def test_reads_the_sheet_of_a_workbook_that_has_variants(lookup):
    rows = [["Case 7"], [], ["Chr", "Pos", "Ref", "Alt"], [17, 7675088, "C", "T"]]
    rows.append([7, 117559590.0, "ATCT", "A"])
    code, found, _ = lookup(table=workbook(About=[["Made by hand"]], Calls=rows))
    assert (code, [row["VA_HGVSP"] for row in found]) == (0, CHANGES)
    code, _, err = lookup(table=workbook(Child=rows, Mother=rows))
    assert code == 1
    assert "several sheets may hold variants (Child, Mother)" in err


def test_bad_rows_keep_their_place_and_fail_the_run(lookup):
    bad = {
        "17,7.68E+06,C,T,,hg38": "not a whole number",
        "17,7675088,C,-,,hg38": "a dash and a column `end`",
        "17,7675088,C,T,-0.3,hg38": "not a number from 0 to 99",
        "17,7578406,C,T,,hg19": "its assembly is hg19, and --assembly is GRCh38",
        "17,7675088,C,T,23,5,hg38": "it has 7 cells",
        "Total,5,C,T,,": "not a human contig",
    }
    table = "\n".join(["Title", "chr,pos,ref,alt,cadd_phred,build", *bad, "17,7675088,C,T,,GRCh38"])
    code, (*rows, good), err = lookup("--assembly=GRCh38", table=table)
    assert (code, good["VA_HGVSP"]) == (1, "p.Arg175His")
    above, *lines, total = err.splitlines()
    assert above.endswith("not read: 1")
    assert "6 of 7 variants" in total
    for number, (row, line, message) in enumerate(zip(rows, lines, bad.values(), strict=True), 3):
        assert not fields(row)
        assert message in row["message"]
        assert f"line {number}: " in line


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("", "no row names a variant"),
        ("sample,where\nA,17\n", "chrom, pos, ref and alt"),
        ("variant\nTP53:p.R175H\n".encode("utf-16"), "CSV UTF-8"),
        (gzip.compress(b"variant\nTP53:p.R175H\n", mtime=0)[:-9], "gzip data is damaged"),
        (b"PK\3\4 and no more", "not a whole .xlsx"),
        ("variant,Variant\nTP53:p.R175H,TP53:p.R175C\n", "two columns are named"),
        ('variant,note\nTP53:p.R175H,"open\nTP53:p.R175C,lost\n', "quotation mark"),
    ],
)
def test_unreadable_tables_name_the_cause(lookup, table, message):
    code, rows, err = lookup(table=table)
    assert (code, rows) == (1, [])
    assert message in err


def test_a_byte_that_is_not_utf8_spoils_only_its_variant(lookup):
    code, rows, err = lookup(table=b"gene,hgvsp\nTP53\xa0,R175H\nCFTR,F508del\n")
    assert (code, [row["VA_HGVSP"] for row in rows]) == (1, [".", "p.Phe508del"])
    assert "line 2: no gene, transcript or stored protein is named TP53?" in err


def test_a_tables_own_cells_come_back_as_text(lookup):
    table = 'variant,=a,depth,GAE,note\nTP53:p.R175H,@b,-1.5,old,"""=c\t=d"\n=1+1,+e,-2+3,,\n'
    _, (first, second), _ = lookup(table=table)
    assert list(first.values())[-3:] == ["'@b", "-1.5", '"=c =d']
    assert (second["variant"], second["'=a"], second["depth"]) == ("'=1+1", "'+e", "'-2+3")
    assert first["GAE"] != "old"


def test_plot_has_a_cell_for_each_score_and_marks_the_variants(lookup, tmp_path):
    code, rows, _ = lookup("HBB", "HBB:p.E7V", "HBB:p.F42_F43del", "--plot", tmp_path / "p.svg")
    assert (code, len(rows)) == (0, 2)
    svg = ElementTree.parse(tmp_path / "p.svg").getroot()
    assert svg.find(f"{SVG}title").text.startswith("HBB (NM_000518")
    paths = svg.findall(f"{SVG}g/{SVG}g/{SVG}path")
    assert sum(path.get("d").count("M") for path in paths) == 147 * 22
    marks = [(m.get("x"), m.get("y")) for m in svg.iter(f"{SVG}rect") if m.get("class") == "mark"]
    assert marks == [("59", "19"), ("409", "209"), ("419", "209")]

    (stroke,) = (
        p.get("stroke")
        for p in svg.find(f"{SVG}g/{SVG}g[@shape-rendering]")
        if "M6 2.5h" in p.get("d")
    )
    drawn, exact = (list(bytes.fromhex(c[1:])) for c in (stroke, colour(float(rows[0]["GAE"]))))
    assert drawn == pytest.approx(exact, abs=13)  # half a shade, and rounding


def test_a_long_protein_fits_a_page_with_its_labels_domains_and_thresholds(lookup, tmp_path):
    names = ["BRCA1:p.C61G", "BRCA1:c.5095C>T"]
    assert lookup(*names, "--plot", tmp_path / "p.svg")[0] == 0
    svg = ElementTree.parse(tmp_path / "p.svg").getroot()
    assert int(svg.get("height")) < 297 / 210 * int(svg.get("width"))
    texts = {each.text for each in svg.iter(f"{SVG}text")}
    assert {"p.Cys61Gly", "p.Arg1699Trp", "RING-type zinc finger", "+1"} <= texts
    assert len(svg.findall(f".//{SVG}rect[@class='mark']")) == 2


@pytest.mark.parametrize(("gene", "benign"), [("HBB", {"-1", "-4"}), ("TTR", set())])
def test_only_a_reliable_genes_plot_has_the_benign_thresholds(lookup, tmp_path, gene, benign):
    assert lookup(gene, "--plot", tmp_path / "p.svg")[0] == 0
    texts = {each.text for each in ElementTree.parse(tmp_path / "p.svg").iter(f"{SVG}text")}
    assert "+1" in texts and texts & {"-1", "-4"} == benign


def test_a_plot_and_an_explanation_show_the_same_conservation(lookup, tmp_path):
    names = "SOD1:p.H47R", "SOD1:p.E41G"  # the first binds copper
    code, (bound, free), _ = lookup(*names, "--explain", "--plot", tmp_path / "p.svg")
    svg = ElementTree.parse(tmp_path / "p.svg")
    shades = [
        float(x.get("fill-opacity")) for x in svg.iterfind(f".//{SVG}rect[@class='conserved']")
    ]
    assert (code, len(shades), bound["conservation"]) == (0, 154, "invariant in orthologues")
    assert shades[46] == 1 > shades[40] and "other amino acid" in free["conservation"]
    assert bound["burial"].startswith("buried")


def test_the_matrix_and_the_explanation_agree_with_single_lookups(lookup, tmp_path):
    code, (row,), _ = lookup("BRCA1:p.C61G", "--explain", "--matrix", tmp_path / "m.tsv")
    table = [*csv.DictReader(io.StringIO((tmp_path / "m.tsv").read_text()), dialect="excel-tab")]
    missense = [float(each["score"]) for each in table if each["field"] == "GAE"]
    here = {each["alt"]: each for each in table if each["position"] == "61"}
    assert (code, len(missense), here["G"]["score"]) == (0, 1862 * 19, row["GAE"])
    assert here.pop("del")["score"] == lookup("BRCA1:p.C61del")[1][0]["SHINE"]
    scores = [float(each["score"]) for each in here.values() if each["field"] == "GAE"]
    assert float(here["G"]["residue_mean"]) == pytest.approx(np.mean(scores), abs=1e-4)
    assert row["other_substitutions"].startswith(f"mean {np.mean(scores):.2f}, from")
    assert row["other_substitutions"].endswith(f"{max(scores):.2f}")
    share = 100 * sum(each < float(row["GAE"]) for each in missense) // len(missense)
    assert row["rank_in_protein"] == f"above {share}% of its substitutions"
    assert (row["residue"], row["domain"]) == ("61 of 1863", "RING-type zinc finger")
    assert "structure P38398" in row["scored_from"]
    assert re.fullmatch(r"\d+ pathogenic and \d+ benign, AUROC 0\.\d\d.*", row["known_variants"])
    assert "Fanconi anemia, complementation group S (AR)" in row["diseases"]


def test_a_duplication_is_marked_as_an_insertion(lookup, tmp_path):
    assert lookup("HBB:p.K9dup", "--plot", tmp_path / "p.svg")[0] == 0
    [mark] = ElementTree.parse(tmp_path / "p.svg").iterfind(f".//{SVG}rect[@class='mark']")
    assert (mark.get("x"), mark.get("y")) == ("79", "219")


def test_markup_in_a_proteins_name_stays_text():
    name = "</title><script>a&b</script>"
    matrix = Matrix("MK", np.full((2, 20), np.nan), np.ones(2), np.zeros(2))
    svg = ElementTree.fromstring(heat_map(name, matrix))
    assert svg.find(f"{SVG}title").text == name
    assert not list(svg.iter(f"{SVG}script"))


@pytest.mark.parametrize(
    ("queries", "name", "message"),
    [(["HBB", "TP53"], "p.svg", "one protein"), (["HBB"], "p.png", "must end in .svg")],
)
def test_a_refused_plot_leaves_no_file(lookup, tmp_path, queries, name, message):
    code, _, err = lookup(*queries, "--plot", tmp_path / name)
    assert code
    assert message in err
    assert not list(tmp_path.iterdir())
