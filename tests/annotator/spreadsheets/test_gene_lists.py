"""Lists of genes, as people save them."""

import pytest

from annotator.errors import InputError
from annotator.spreadsheets.gene_lists import read_gene_list


@pytest.mark.parametrize(
    "text",
    [
        "TP53\nBRCA1\nNM_000492.4\n",
        "\ufefftp53 \r\n\r\n'Brca1'\r\nTP53\r\nnm_000492.4",
        '"TP53", "BRCA1"; NM_000492.4,\n',
        "# genes\nTP53  # Li-Fraumeni, gene\nBRCA1\nNM_000492.4\n",
        "Gene\nTP53\nBRCA1\nNM_000492.4\n",
        'My panel;;\n;;\nNote;Gene Symbol;Gene\n"a;\nb";TP53;1\n;;\n;"BRCA1";2\n;NM_000492.4;3\n',
        "Genes,\nNote,Gene\n,TP53\nNote,Gene\n,BRCA1\n,NM_000492.4\n",
        "Type|Gene Symbol\ngene|TP53\ngene|BRCA1\ntranscript|NM_000492.4\n",
        "#id\tsymbol\n1\tTP53\n2\tBRCA1\n3\tNM_000492.4\n",
    ],
)
def test_gene_lists_as_people_save_them(tmp_path, text):
    (tmp_path / "genes.csv").write_bytes(text.encode())
    assert read_gene_list(tmp_path / "genes.csv") == ["TP53", "BRCA1", "NM_000492.4"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"gene\nTP53\n1-Mar\n", "line 3: '1-Mar' is not a gene"),
        (b"TP53\t17\n", "a column titled 'gene'"),
        (b"gene\n\n", "names no gene"),
        ("TP53\n".encode("utf-16"), "UTF-16"),
        (b'gene,note\nTP53,"open\nBRCA1,lost\n', "line 2: a quotation mark"),
    ],
)
def test_unusable_gene_lists(tmp_path, content, message):
    (tmp_path / "genes.csv").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_gene_list(tmp_path / "genes.csv")
