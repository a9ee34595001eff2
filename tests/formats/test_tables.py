import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st

from enactlab.errors import EnactlabError
from enactlab.formats.tables import read_table, to_csv


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "table.csv"

    def read(content):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path)

    return read


@pytest.mark.parametrize(
    "text",
    [
        "shape,offset,width\ncircle,-1.5,30\nline,2.25,40\n",
        "\ufeffshape;offset;width\r\ncircle;-1,5;30\r\n\r\n;;\r\nline;2,25;40",
        "shape\toffset\twidth\rcircle\t-1,5\t30\rline\t2,25\t40\r",
        "  shape  offset width\n circle  -1.5 30\n\n   line  2.25 40\n",
        "shape offset width\ncircle -1,5 30\nline 2,25 40\n",
        'My "trials, May\n\nshape, offset, width,\n circle , −1.5, 30,\n   \nline, 2.25, 40,\n',
        'sep=,\nRate,100,\n"shape","offset","width"\n"circle","-1,5","30"\n"line","2,25","40"\n',
        "# made today\n# shape offset width\ncircle -1.5 30\nline 2.25 40\n",
        ",shape,offset,width\n,-,mm,[mm]\n,circle,-1.5,30\n,line,2.25,40\n",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(read, text):
    assert read(text).to_dict("list") == {
        "shape": ["circle", "line"], "offset": [-1.5, 2.25], "width": [30.0, 40.0]
    }  # fmt: skip


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("offset\n3\n", {"offset": [3.0]}),
        ("offset\n1,5\n2\n", {"offset": [1.5, 2.0]}),
        ("shape\ncircle\nline\n", {"shape": ["circle", "line"]}),
        ("shape,offset\ncircle,1\n", {"shape": ["circle"], "offset": [1.0]}),
        ("0,1\n0.5,1.5\n", {"0": [0.5], "1": [1.5]}),
        ("1,5\n2,6\n", {0: [1.0, 2.0], 1: [5.0, 6.0]}),
        ("% two series\n%\n1 2\n3 4\n", {0: [1.0, 3.0], 1: [2.0, 4.0]}),
        ("a;b\n1.234,5;1\n2,5;2\n", {"a": [1234.5, 2.5], "b": [1.0, 2.0]}),
    ],
)
def test_small_and_headerless_tables(read, text, expected):
    assert read(text).to_dict("list") == expected


def test_a_row_of_nan_is_a_gap_and_a_blank_row_is_not(read):
    assert read("a,b\n1,2\nnan,nan\n\n3,\n").isna().to_numpy().tolist() == [[0, 0], [1, 1], [0, 1]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a,b\n1,2\n\n3,4x\n5,6\n", "line 4, column b: '4x'"),
        ("a,b\n1,oops\n3,4\n5,6\n", "line 2, column b: 'oops'"),
        ("1,oops\n3,4\n5,6\n", "line 1, column 1: 'oops'"),
        ("oops,1\n3,4\n5,6\n", "line 1, column 0: 'oops'"),
        ("a,b\nx,1\ny,2\nTotal,3\n", "line 4: 'Total'"),
        ("a\n1\noops\n3\n", "line 3"),
        ("a\tb\n1,234\t1\n2,345\t2\n", "decimals or thousands"),
        ("a,b\n1,5,2,5\n3,5,4,5\n", "more values than|no rows"),
        ("t\na,b\n" + "1,2\n" * 300 + "1,2,3\n", "line 303"),
        ("a b c\n1 2 3\n4 5\n6 7 8\n", "line 3"),
        ("a,a\n1,2\n", "more than one column"),
        ("a,b\n", "no rows"),
        ("\n", "empty"),
        ("a,b\n1,2\n".encode("utf-16"), "UTF-8"),
    ],
)
def test_doubtful_tables_are_refused_with_the_cause(read, text, cause):
    with pytest.raises(EnactlabError, match=cause):
        read(text)


@given(st.lists(st.floats(allow_nan=False), min_size=1, max_size=20))
def test_numbers_survive_a_round_trip_exactly(read, values):
    frame = pd.DataFrame({"a": values, "b": values[::-1]})
    assert np.array_equal(read(to_csv(frame)), frame)


@given(st.text('ab01,;.\t "\n-#', max_size=40))
def test_any_text_gives_a_table_or_a_message(read, text):
    try:
        assert len(read(text)) > 0
    except EnactlabError as error:
        assert "table.csv" in str(error)


def test_formulas_are_written_as_text():
    frame = pd.DataFrame({"=name": ["=1+1", "@x", "plain"], "value": [-1.5, 2.0, 3.0]})
    assert to_csv(frame) == "'=name,value\n'=1+1,-1.5\n'@x,2.0\nplain,3.0\n"


def test_words_that_repeat_survive_long_stretches_without_any(read):
    table = read("shape,offset\n" + "circle,1\n line ,2\n" * 200 + ",3\n" * 600_000 + "NA,4\n")
    assert table["shape"].value_counts().to_dict() == {"": 600_000, "circle": 200, "line": 200, "NA": 1}


def test_a_table_saved_on_its_side_is_refused_with_the_fix(read):
    with pytest.raises(EnactlabError, match="transpose"):
        read(("0.123456789," * 30_000 + "1\n") * 3)
