import csv
import io

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import samples
from graphkg import GraphkgError
from graphkg.files import write_table
from graphkg_loaders.sheets import read_names
from graphkg_loaders.triples import read_triples

ROWS = [["007", "TREATS", "NA", 0.5], ["2,4-D", "IS_A", 'Crohn\'s "disease"', 1.0]]
CLEAN = 'head\trelation\ttail\tsupport\n007\ttreats\tNA\t0.5\n2,4-D\tis_a\tCrohn\'s "disease"\t\n'


def read(path):
    return read_triples(path)[["head", "relation", "tail", "support"]].to_numpy().tolist()


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.partition("\n")[2],
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "My edges, 2026\n\n" + CLEAN.replace("\n", "\n\t\t\t\n"),
        "My edges\n" + CLEAN.partition("\n")[2],
        CLEAN.replace("head\trelation\ttail", " Subject \tPREDICATE\tObject").replace("0.5", "50%"),
        'sep=;\nhead;relation;tail;support\n007;treats;NA;0,5\n2,4-D;is a;"Crohn\'s ""disease""";1\n',
        'note,tail,relation,head,score\nx,NA,treats,007,.5\n,"Crohn\'s ""disease""",IS_A,"2,4-D",\n',
        '"007"\t"treats"\t"NA"\t0.5\n"2,4-D"\t"is_a"\t"Crohn\'s ""disease"""\t1\n',
    ],
)
def test_a_table_as_people_save_it(tmp_path, text):
    assert read(samples.write(tmp_path / "edges.txt", text)) == ROWS


@pytest.mark.parametrize("suffix", [".xlsx", ".parquet", ".csv", ".tsv"])
def test_what_is_written_is_read_back(tmp_path, suffix):
    write_table(
        pd.DataFrame(ROWS, columns=["head", "relation", "tail", "support"]), path := tmp_path / f"t{suffix}"
    )
    assert read(path) == ROWS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("head\trelation\ttail\n", "no rows"),
        ("a\ttreats\tb\nc\ttreats\n", "line 2: the tail is missing"),
        ("a\ttreats\tb\t7\n", "line 1: support must be a number from 0 to 1: '7'"),
        ("head,relation,tail\n2,4-D,treats,b\n", "line 2: more than the 3 columns"),
        ('head,relation,tail\n"a,treats,b\n', "line 2: the quotes"),
        ("drug,disease,year\na,b,2020\n", "no column for relation"),
        ("a\tpredicted\tb\n", "keeps this relation"),
        ("a treats b\n", "separated by tabs"),
        (f"{'x' * 3000}\ttreats\tb\n", "over 2000 characters"),
    ],
)
def test_a_bad_table_names_its_line_and_cause(tmp_path, text, message):
    with pytest.raises(GraphkgError, match=f"edges.txt.*{message}"):
        read(samples.write(tmp_path / "edges.txt", text))


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16"])
def test_other_encodings_are_refused(tmp_path, encoding):
    with pytest.raises(GraphkgError, match="not UTF-8"):
        read(samples.write(tmp_path / "edges.txt", "a\ttreats\tBeh\xe7et\n", encoding))


NAMES = st.text(st.characters(categories=["L", "N", "P", "S", "Zs"]), min_size=1).map(str.strip).filter(bool)


@given(st.lists(st.tuples(NAMES, NAMES), min_size=1, max_size=5), st.sampled_from(",;\t"))
def test_any_name_survives(tmp_path_factory, pairs, separator):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(
        [("head", "relation", "tail"), *((h, "treats", t) for h, t in pairs)]
    )
    path = samples.write(tmp_path_factory.getbasetemp() / "any.txt", text.getvalue())
    assert [(row[0], row[2]) for row in read(path)] == pairs


@pytest.mark.parametrize("start", ["", "Name\n", "My list\n\nname\n", "\ufeff"])
def test_commas_in_a_list_of_names_belong_to_the_names(tmp_path, start):
    path = samples.write(tmp_path / "names.txt", start + '2,4-dichlorophenol\n\n"1,2-diol"\nnan\n')
    assert read_names(path).tolist() == ["2,4-dichlorophenol", "1,2-diol", "nan"]


def test_a_name_never_becomes_a_formula(tmp_path):
    import openpyxl

    table = pd.DataFrame({"name": ["=1+1"], "score": [-2.5]})
    write_table(table, tmp_path / "t.xlsx")
    write_table(table, tmp_path / "t.csv")
    cell = openpyxl.load_workbook(tmp_path / "t.xlsx").active["A2"]
    assert (cell.value, cell.data_type) == ("=1+1", "s")
    assert (tmp_path / "t.csv").read_text().splitlines()[1] == "'=1+1,-2.5"
