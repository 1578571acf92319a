"""The VEP plugin gives what the command gives: in Perl alone, and in VEP if that is on PATH."""

import gzip
import json
import random
import shutil
import subprocess
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import pysam
import pytest

from annotator import Annotator, cli
from annotator.genome.changes import Change
from annotator.genome.contigs import locus, place
from annotator.genome.sequences import digest, reverse_complement
from annotator.scoring.records import Record
from annotator.scoring.tables import INDEL_TERMS, NO_POINTS, NO_SCORE, SCALE, Tables
from precompute.stores.parts import Scored
from precompute.stores.writer import Origin, writing
from tests.builders.paths import DATA, ROOT

PLUGINS = ROOT / "plugins/vep"
FIELDS = ("GAE", "GAE_CADD", "SHINE", "VA_ACMG", "VA_NOTE")
# Both strands, a start that is not ATG, selenocysteine, and genes that share bases in two frames.
GENES = ("SMARCB1", "TP53", "MYC", "GPX1", "CDKN2A", "MT-ND3", "MT-CO2", "HBB")

pytestmark = pytest.mark.skipif(
    not shutil.which("perl")
    or subprocess.run(["perl", "-MBio::DB::HTS::Tabix", "-e1"], capture_output=True).returncode,
    reason="needs Perl with Bio::DB::HTS",
)


@pytest.fixture(scope="module")
def index():
    return Annotator().scorer.transcripts


def command(*arguments):
    assert cli.run([str(argument) for argument in arguments]) == 0


def exons_of(index, transcripts):
    exons = index.on("GRCh38").exons
    return exons[np.isin(exons["transcript"], transcripts)]


def random_variants(index, exons, counts):
    """(chromosome, POS, REF, ALTs), a third of them at an exon's edge. Introns are made up."""
    rng = random.Random(5)
    genome = defaultdict(lambda: rng.choice("ACGT"))
    for start, length, offset, transcript, reverse in exons.tolist():
        bases = index.cds(transcript)[offset : offset + length]
        genome.update(enumerate(reverse_complement(bases) if reverse else bases, start))
        flanks = (start - 2, start - 1, start + length, start + length + 1)
        for at, base in zip(flanks, "ACCT" if reverse else "AGGT", strict=True):
            genome.setdefault(at, base)

    def read(start, length):
        return "".join(genome[at] for at in range(start, start + length))

    def made_up(length):
        return "".join(rng.choices("ACGT", k=length))

    def alleles(kind, at):
        base, size = genome[at], 3 * rng.choice([1, 1, 1, 2, 3, 12])
        others = rng.sample([b for b in "ACGT" if b != base], 2)
        return {
            "snv": [base, others[0]],
            "deletion": [read(at, size + 1), base],
            "insertion": [base, base + made_up(size)],
            "duplication": [base, read(at, size + 1)],
            "delins": [read(at, size + 2), others[0] + made_up(4)],
            "mnv": [read(at, 4), others[0] + made_up(3)],
            "frameshift": [read(at, 2), base],
            "mismatch": others,
            "expansion": [base, base + read(at + 1, 3) * 9],
            "long": [read(at, 14), others[0] + read(at + 1, 12) + made_up(rng.choice([1, 4]))],
            "several": [read(at, 4), base, others[0] + read(at + 1, 3), read(at, 4) + made_up(3)],
        }[kind]

    variants = set()
    for kind in Counter(counts).elements():
        start, length, *_ = rng.choice(exons).tolist()
        edge = rng.choice([start, start + length]) + rng.randint(-5, 3)
        at = rng.choice([edge, *rng.choices(range(start, start + length), k=2)])
        ref, *alts = alleles(kind, at)
        variants.add((at, ref, tuple(alts)))
    return [(f"chr{place(at)[0]}", place(at)[1] + 1, *rest) for at, *rest in sorted(variants)]


def write_vcf(path, variants):
    lines = ["##fileformat=VCFv4.2", "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO"]
    for number, (chromosome, position, ref, alts) in enumerate(variants):
        lines.append(f"{chromosome}\t{position}\tv{number}\t{ref}\t{','.join(alts)}\t.\t.\t.")
    path.write_text("\n".join(lines) + "\n")
    return path


def write_cadd(path, variants, assembly="GRCh38"):
    rng = random.Random(6)
    lines = [f"##CADD {assembly}-v1.6", "#Chrom\tPos\tRef\tAlt\tRawScore\tPHRED"]
    for chromosome, position, ref in sorted({(c, p, ref[0]) for c, p, ref, _ in variants}):
        for alt in rng.sample("ACGT", 3):
            lines.append(f"{chromosome[3:]}\t{position}\t{ref}\t{alt}\t0\t{rng.uniform(0, 70):.3f}")
    path.write_text("\n".join(lines) + "\n")
    return pysam.tabix_index(str(path), seq_col=0, start_col=1, end_col=1)


def records(path):
    """Each record's ID and INFO."""
    for line in path.read_text().splitlines():
        if not line.startswith("#"):
            cells = line.split("\t")
            yield cells[2], dict(i.split("=", 1) for i in cells[7].split(";") if "=" in i)


def by_command(vcf, *options):
    """By ID and number of the allele: the fields, for those that get any."""
    command(vcf, "-o", vcf.with_name("command.vcf"), "--assembly", "GRCh38", *options)
    found = defaultdict(dict)
    for name, info in records(vcf.with_name("command.vcf")):
        for field, values in info.items():
            for number, value in enumerate(values.split(","), 1):
                if value != ".":
                    found[name, number][field] = value
    return dict(found)


def differences(expected, by_plugin):
    """`by_plugin` has each allele's fields by RefSeq transcript."""
    different = []
    for allele in expected.keys() | by_plugin.keys():
        ours, theirs = expected.get(allele, {}), by_plugin.get(allele, {})
        # VEP shows other isoforms in rows of their own.
        notes = [x for x in ours.get("VA_NOTE", "").split("&") if x not in ("", "other_isoform")]
        if "reference_differs" in notes:  # from a wrong REF nearby, and a plugin sees one record
            continue
        ours = ours | {"VA_NOTE": "&".join(notes)}
        wanted = {field: ours[field] for field in FIELDS if ours.get(field)}
        if "VA_TX" in ours:
            agree = theirs.get(ours["VA_TX"]) == wanted
        else:
            agree = wanted in theirs.values() if wanted else not any(theirs.values())
        if not agree:
            different.append((allele, ours, theirs))
    return different


def by_stand_in(folder, transcripts, variants, *parameters, consequence="missense_variant"):
    cases = []
    for number, (chromosome, position, ref, (alt,)) in enumerate(variants):
        near = [
            name
            for name, given in transcripts.items()
            if given["chr"] == chromosome
            and given["coding_region_start"] - 50 < position < given["coding_region_end"] + 50
        ]
        cases.append(
            {"id": f"v{number}", "chr": chromosome, "start": position, "transcripts": near}
            | {"allele_string": f"{ref}/{alt}", "consequence": consequence}
        )
    (folder / "cases.json").write_text(json.dumps({"transcripts": transcripts, "variants": cases}))
    script = Path(__file__).parent / "vep_stand_in.pl"
    run = ["perl", f"-I{PLUGINS}", script, folder / "cases.json", *parameters]
    result = subprocess.run(run, capture_output=True, text=True)
    if result.returncode or result.stderr:
        raise RuntimeError(result.stderr)
    found = defaultdict(dict)
    for name, transcript, fields in map(json.loads, result.stdout.splitlines()):
        found[name, 1][transcript] = {field: str(value) for field, value in fields.items()}
    return dict(found)


def as_vep_has_them(index, genes):
    transcripts = {}
    for number in (number for gene in genes for number in index.named(gene)):
        exons = exons_of(index, [number])
        spans = [
            (place(start)[1] + 1, place(start)[1] + length)
            for start, length, *_ in np.sort(exons, order="offset").tolist()
        ]
        name = index.names[number].decode()
        transcripts[name] = {
            "name": name,
            "chr": f"chr{place(int(exons['start'][0]))[0]}",
            "strand": -1 if exons["reverse"][0] else 1,
            "exons": spans,
            "coding_region_start": min(spans)[0],
            "coding_region_end": max(spans)[1],
            "cds": index.cds(number)[: exons["length"].sum()],
            "peptide": index.protein(number).replace("U", "*"),
        }
    return transcripts


def make_store(path, seed, proteins, joins_cadd=True, uncalibrated=(), unreliable=()):
    """`proteins` gives each sequence's tracks and its entries for single variants."""
    rng = np.random.default_rng(seed)
    points = np.tile((np.arange(SCALE + 1) // (900 + seed) - 6).astype(np.int8), (4, 1))
    points[3] = NO_POINTS
    join = rng.normal(0.5, 0.3, (3, 41, 2) if joins_cadd else (0, 2))
    codebooks = rng.normal(0, 300, (2, 20, 256, 20)).astype(np.int16)
    tables = Tables(codebooks, rng.normal(0, 0.3, (3, 4, INDEL_TERMS)), join, points)
    scored = []
    for protein, (names, entries) in proteins.items():
        tracks = {
            "missense": rng.integers(0, 256, (len(protein), 2), np.uint8),
            "indels": rng.integers(-30, 30, (len(protein), 2), np.int8),
        }
        tracks["sequence"] = np.frombuffer(protein.encode(), np.uint8)
        kept = {name: tracks[name] for name in names}
        scored.append(Scored(digest(protein), len(protein), "test", kept, variants=entries))
        scored[-1].calibrated = protein not in uncalibrated
        scored[-1].record = Record(len(scored) % 3 - 1, unreliable=protein in unreliable)
    with writing(path, Origin(tables, "random numbers")) as store:
        store.add(scored)
    return path


@pytest.fixture(scope="module")
def export(tmp_path_factory):
    path = tmp_path_factory.mktemp("export") / "scores.tsv.gz"
    command("export", "--format", "vep", "-o", path, *(f"--gene={gene}" for gene in GENES))
    return path


@pytest.fixture(scope="module")
def variants(index):
    exons = exons_of(index, [number for gene in GENES for number in index.named(gene)])
    kinds = ("deletion", "insertion", "duplication", "delins", "mnv", "frameshift", "mismatch")
    kinds += ("expansion", "long")
    found = random_variants(index, exons, {"snv": 1000} | dict.fromkeys(kinds, 200))
    found += random_variants(index, exons_of(index, index.named("CDKN2A")), {"snv": 800})
    # Three deleted bases that hold GPX1's selenocysteine.
    (gpx1,) = index.named("GPX1")
    first = np.sort(exons_of(index, [gpx1]), order="offset")[0]
    codon = 3 * index.protein(gpx1).index("U")
    ref = reverse_complement(index.cds(gpx1)[codon : codon + 4])
    position = place(int(first["start"] + first["length"]))[1] - codon - 3
    return [*found, ("chr3", position, ref, (ref[0],))]


def test_plugin_agrees_with_the_command(tmp_path, index, export, variants):
    cadd = write_cadd(tmp_path / "cadd.tsv", variants)
    expected = by_command(write_vcf(tmp_path / "in.vcf", variants), "--cadd", cadd)
    transcripts = as_vep_has_them(index, GENES)
    found = by_stand_in(tmp_path, transcripts, variants, f"file={export}", f"cadd={cadd}")
    assert differences(expected, found) == []
    assert sum("GAE" in fields for fields in expected.values()) > 500
    assert sum("SHINE" in fields for fields in expected.values()) > 200


def test_overlaid_partial_stores_agree_with_the_command(tmp_path, monkeypatch, index, variants):
    smarcb1, tp53, myc, gpx1, cdkn2a, *_ = (index.protein(index.named(g)[0]) for g in GENES)
    both = ("missense", "indels")

    def entries(protein):
        changes = [Change(i, r, "") for i, r in enumerate(protein)][1:]
        changes += [Change(i, r, a) for i, r in enumerate(protein) for a in "LSR" if a != r][3:]
        return {c: (c.start * 7, c.start if c.start % 2 and c.alt else NO_SCORE) for c in changes}

    top = {tp53: (["missense"], {}), myc: ([], entries(myc)), smarcb1: (both, entries(smarcb1))}
    below = {myc: (["indels"], {}), tp53: (both, {}), gpx1: (both, {}), cdkn2a: (both, {})}
    monkeypatch.setattr(
        "annotator.scoring.scorer.PACKAGED_STORE",
        make_store(tmp_path / "b", 2, below, uncalibrated=[gpx1], unreliable=[cdkn2a, smarcb1]),
    )
    store = ["--store", make_store(tmp_path / "top", 1, top, joins_cadd=False, uncalibrated=[tp53])]
    export = tmp_path / "scores.tsv.gz"
    command("export", "--format=vep", "-o", export, *store, *(f"--gene={g}" for g in GENES))

    cadd = write_cadd(tmp_path / "cadd.tsv", variants)
    expected = by_command(write_vcf(tmp_path / "in.vcf", variants), "--cadd", cadd, *store)
    transcripts = as_vep_has_them(index, GENES)
    found = by_stand_in(tmp_path, transcripts, variants, f"file={export}", f"cadd={cadd}")
    assert differences(expected, found) == []
    notes = {note for fields in expected.values() for note in fields.get("VA_NOTE", "").split("&")}
    assert notes >= {"near_splice", "truncates_other", "splice_boundary", "not_in_store"}
    assert notes >= {"uncalibrated", "ref_mismatch", "nonstandard_residue", "unreliable_gene"}
    assert any("GAE_CADD" in fields for fields in expected.values())


@pytest.mark.parametrize(
    ("consequence", "fields"),
    [
        ("missense_variant", {"VA_NOTE": "no_transcript"}),
        ("coding_sequence_variant", {"VA_NOTE": "no_transcript"}),
        ("synonymous_variant", {}),
    ],
)
def test_a_peptide_that_is_not_exported_is_noted(tmp_path, index, export, consequence, fields):
    transcripts = as_vep_has_them(index, ["KRAS"])
    variants = [("chr12", 25245350, "C", ("T",))]
    found = by_stand_in(tmp_path, transcripts, variants, f"file={export}", consequence=consequence)
    assert found == {("v0", 1): dict.fromkeys(transcripts, fields)}


def test_the_whole_export_has_the_index_and_the_stores_own_proteins(tmp_path, monkeypatch, index):
    own = "MKWVTF"
    store = make_store(tmp_path / "store", 1, {own: (["missense", "sequence"], {})})
    monkeypatch.setattr("annotator.scoring.scorer.PACKAGED_STORE", store)
    command("export", "--format=vep", "-o", tmp_path / "scores.tsv.gz")
    with pysam.TabixFile(str(tmp_path / "scores.tsv.gz")) as table:
        assert set(table.contigs) == {digest(own), *index.digests.astype(str)}
        (row,) = table.fetch(digest(own), 2, 3)
    assert int(row.split("\t")[3]) / SCALE == Annotator().score_sequence(own, 3, "W", "A").gae


def test_unusable_files_fail_at_load(tmp_path, export):
    def copy(name, data, index=f"{export}.tbi"):
        (tmp_path / name).write_bytes(data)
        if index:
            shutil.copy(index, tmp_path / f"{name}.tbi")
        return tmp_path / name

    other = tmp_path / "other.tsv.gz"
    command("export", "--format=vep", "-o", other, "--gene=KRAS")
    newer = copy("newer.tsv", gzip.decompress(other.read_bytes()).replace(b"=vep ", b"=vep 9"), "")
    newer = pysam.tabix_index(str(newer), seq_col=0, start_col=1, end_col=1)
    cadd = write_cadd(tmp_path / "cadd.tsv", [("chr1", 5, "A", "")], "GRCh37")
    whole = export.read_bytes()
    for message, *parameters in [
        ("needs file=",),
        ("not flie=", f"flie={export}"),
        ("absent.gz not found", f"file={tmp_path}/absent.gz"),
        ("bare.gz.tbi not found", f"file={copy('bare.gz', whole, None)}"),
        ("cut short", f"file={copy('short.gz', whole[:-5000])}"),
        ("is not the index", f"file={copy('stale.gz', whole, f'{other}.tbi')}"),
        ("was not written by", f"file={cadd}"),
        ("another format", f"file={newer}"),
        ("columns Pos, Ref, Alt and PHRED", f"file={export}", f"cadd={export}"),
        ("VEP is on GRCh38, but .* is CADD for GRCh37", f"file={export}", f"cadd={cadd}"),
    ]:
        with pytest.raises(RuntimeError, match=message):
            by_stand_in(tmp_path, {}, [], *parameters)


@pytest.fixture(scope="module")
def folder(tmp_path_factory, index):
    """VEP's inputs for chr22, and variants in the MANE transcripts that its GTF has."""
    if not shutil.which("vep") or not DATA.exists():
        pytest.skip("needs vep on PATH, and a GTF and FASTA of chr22")
    folder = tmp_path_factory.mktemp("vep")
    with gzip.open(DATA / "transcripts/gencode.v44.annotation.chr22.gtf.gz", "rt") as gtf:
        lines = [line for line in gtf if not line.startswith("#")]
    lines.sort(key=lambda line: int(line.split("\t")[3]))
    (folder / "genes.gtf").write_text("".join(lines))
    pysam.tabix_index(str(folder / "genes.gtf"), preset="gff")
    (folder / "homo_sapiens/115_GRCh38").mkdir(parents=True)
    (folder / "homo_sapiens/115_GRCh38/info.txt").write_text("assembly\tGRCh38\n")
    command("export", "--format=vep", "--chromosome=22", "-o", folder / "scores.tsv.gz")

    in_gtf = [line.split('"')[3].split(".")[0] for line in lines if "\ttranscript\t" in line]
    exons = exons_of(index, [number for name in in_gtf for number in index.named(name)])
    exons = exons[exons["start"] < locus("22", 33_000_000)]
    counts = {"snv": 3600, "deletion": 400, "insertion": 250, "duplication": 250}
    counts |= dict.fromkeys(("delins", "mnv", "frameshift", "mismatch", "several"), 60)
    variants = random_variants(index, exons, counts)
    write_vcf(folder / "in.vcf", variants)
    write_cadd(folder / "cadd.tsv", variants)
    return folder


def run_vep(folder, *options):
    run = ["vep", "--offline", "--dir_cache", folder, "--cache_version=115", "--safe"]
    run += ["--gtf=genes.gtf.gz", "--fasta", DATA / "genome/GRCh38.partial.fa.gz"]
    run += ["-i", "in.vcf", "-o", "vep.vcf", "--vcf", "--force_overwrite", "--no_stats"]
    run += ["--allele_number", "--dir_plugins", PLUGINS, *options]
    return subprocess.run(run, cwd=folder, capture_output=True, text=True)


@pytest.mark.parametrize(
    "options",
    ["", "--everything", "--total_length", "--fork 2", "--minimal --shift_3prime 1"],
    ids=lambda options: options.strip("-").partition(" ")[0] or "plain",
)
def test_real_vep_agrees_with_the_command(folder, index, options):
    plugin = "--plugin=VcfAnnotate,file=scores.tsv.gz,cadd=cadd.tsv.gz"
    result = run_vep(folder, plugin, *options.split())
    assert result.returncode == 0, result.stderr
    assert "VcfAnnotate" not in result.stderr

    names = (folder / "vep.vcf").read_text().split("Format: ")[1].split('"')[0].split("|")
    found = defaultdict(dict)
    for name, info in records(folder / "vep.vcf"):
        for entry in info["CSQ"].split(","):
            row = dict(zip(names, entry.split("|"), strict=True))
            for number in index.named(row["Feature"].split(".")[0]):
                fields = {field: row[field] for field in FIELDS if row[field]}
                found[name, int(row["ALLELE_NUM"])][index.names[number].decode()] = fields
    expected = by_command(folder / "in.vcf", "--cadd", folder / "cadd.tsv.gz")
    assert differences(expected, found) == []
    assert sum("GAE" in fields for fields in expected.values()) >= 2000
    assert sum("SHINE" in fields for fields in expected.values()) >= 500


@pytest.mark.parametrize(
    ("file", "message"), [("absent.gz", "not found"), ("cadd.tsv.gz", "was not written by")]
)
def test_real_vep_stops_at_a_missing_or_foreign_file(folder, file, message):
    result = run_vep(folder, f"--plugin=VcfAnnotate,file={file}")
    assert result.returncode
    assert message in result.stderr
