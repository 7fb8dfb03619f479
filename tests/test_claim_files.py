import openpyxl
import pytest

from derec_pipeline.files.claims.rows import read_claims
from derec_pipeline.files.text import read_text

pytestmark = pytest.mark.filterwarnings("ignore:.*which is a guess")

EXPECTED = ["It opened, at last; in 1932.", 'He said "no".']


def read(tmp_path, name, text, column=None):
    (tmp_path / name).write_text(text, encoding="utf-8", newline="")
    return read_claims(tmp_path / name, column).rows


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", '\ufeffIt opened, at last; in 1932.\r\n\r\n  He said "no". \r\n'),
        ("a.csv", 'claim\n"It opened, at last; in 1932."\n"He said ""no""."'),
        ("a.csv", 'id,Claim \n1,"It opened, at last; in 1932."\n,\n\n2,"He said ""no"".",,\n'),
        ("a.csv", 'sep=;\nid;CLAIM\n1;"It opened, at last; in 1932."\n2;"He said ""no""."'),
        ("a.csv", 'Claims,\n\nid,claim\n1,"It opened, at last; in 1932."\n2, "He said ""no""."'),
        ("a.csv", 'text,claim\nx,"It opened, at last; in 1932."\ny,"He said ""no""."'),
        ("a.csv", 'Exported,2024-01-01\nid,claim\n1,"It opened, at last; in 1932."\n2,"He said ""no""."'),
        ("a.tsv", 'statement\tid\nIt opened, at last; in 1932.\t1\nHe said "no".'),
        ("a.jsonl", '{"Claim": "It opened, at last; in 1932."}\n\n"He said \\"no\\"."'),
        ("a.json", '[\n {"claim": "It opened, at last; in 1932."},\n "He said \\"no\\"."\n]'),
        ("a.json", '{"n": 2, "data": [{"claim": "It opened, at last; in 1932."}, {"claim": "He said \\"no\\"."}]}'),
        ("a.json", '{"Claims": ["It opened, at last; in 1932.", "He said \\"no\\"."]}'),
        ("a.json", '{"claim": "It opened, at last; in 1932."}\n{"claim": "He said \\"no\\"."}'),
        ("a.txt", 'id\tClaim\n1\tIt opened, at last; in 1932.\n2\t"He said ""no""."'),
        ("no-suffix", '{"claim": "It opened, at last; in 1932."}\n{"claim": "He said \\"no\\"."}'),
    ],
)
def test_files_as_people_save_them_give_the_same_claims(tmp_path, name, text):
    assert [(row.claim, row.error) for row in read(tmp_path, name, text)] == [(claim, None) for claim in EXPECTED]


def test_a_tsv_cell_may_hold_commas_and_start_with_a_quotation(tmp_path):
    assert [row.claim for row in read(tmp_path, "a.tsv", 'claim\n"We won," he said.\nYes, he did.')] == [
        '"We won," he said.',
        "Yes, he did.",
    ]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
def test_every_usual_encoding_gives_the_same_claim(tmp_path, encoding):
    (tmp_path / "a.csv").write_text("claim\r\nThe café’s “größte” toll is €5.", encoding=encoding)
    assert read_claims(tmp_path / "a.csv").rows[0].claim == "The café’s “größte” toll is €5."


@pytest.mark.parametrize(
    ("claim", "encoding"),
    [
        ("Мост открыт с марта.", "cp1251"),
        ("Rada zatwierdziła budowę mostu przez rzekę.", "cp1250"),
        ("橋は三月に開通しました。", "shift_jis"),
        ("市议会周三批准了大桥的维修计划。", "gbk"),
        ("It costs £5, or ½ of that in Tromsø.", "cp1252"),
        ("A \x1b[1mbold\x1b[0m café.", "utf-8"),
        ("The café is open. " * 10 + "\x1a", "cp1252"),
        ("Muñoz paid £5 for the pitch, which is 90 × 60 m.", "cp1252"),
        ("It is long. " * 20_000 + "So is the café’s.", "cp1252"),
    ],
    ids=range(9),
)
def test_a_legacy_encoding_gives_its_text(tmp_path, claim, encoding):
    (tmp_path / "a.txt").write_bytes(claim.encode(encoding))
    assert read_text(tmp_path / "a.txt") == claim


def test_a_file_that_is_cut_inside_a_character_is_not_garbled(tmp_path):
    (tmp_path / "a.txt").write_bytes("The café’s".encode()[:-2])
    with pytest.raises(ValueError, match="line 1 is not UTF-8"):
        read_claims(tmp_path / "a.txt")


def test_a_wrapped_claim_is_pointed_out_and_a_plain_list_is_not(tmp_path, recwarn):
    read(tmp_path, "a.txt", "The bridge is grey\nThe ferry is electric\nIt moved")
    assert not recwarn
    read(tmp_path, "a.txt", "It moved.\nThe bridge opened to traffic in\nMarch 1932.")
    assert "line 3 may continue line 2" in str(recwarn.pop().message)


def test_the_claim_column_can_be_named(tmp_path):
    assert read(tmp_path, "a.csv", "claim,Aussage\nx,y", "aussage")[0].claim == "y"


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "id,sentence\n1,It is.", "no 'claim' column.*--claim-column"),
        ("a.csv", "sentence,kind\nIt is.,claim\nIt was.,quote", "no 'claim' column"),
        ("a.csv", "claim,Claim\na,b", "2 columns are named"),
        ("a.csv", 'id,claim\n1,ok\n2,"never closed\n3,lost', "line 3 has a stray quote"),
        ("a.csv", "id,claim\n", "no claims"),
        ("a.txt", "\n", "empty"),
        ("a.json", "[]", "empty"),
        ("a.json", '[\n{"claim": "a"},\n{"claim"', "not JSON.*line 3"),
        ("a.json", '{"old": [{"claim": "a"}], "new": [{"claim": "b"}]}', "several lists"),
        ("a.ods", "PK", "txt, CSV, xlsx, JSON or JSONL"),
    ],
)
def test_an_ambiguous_file_is_refused_by_name(tmp_path, name, text, message):
    with pytest.raises(ValueError, match=f"{name}.*{message}"):
        read(tmp_path, name, text)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "claim\nIt is, or was.\nGood.", "more cells than the header"),
        ("a.csv", "id,claim\n1,\n2,Good.", "empty"),
        ("a.csv", f"claim\n{'a' * 200_000}\nGood.", "limit is 10,000"),
        ("a.jsonl", '\n{"claim": \n{"claim": "Good."}', "not JSON"),
        ("a.jsonl", '\n{"claim": 5}\n{"claim": "Good."}', "must be text"),
        ("no-suffix", '\n{"claim": \n{"claim": "Good."}', "not JSON"),
        ("a.jsonl", '\n{"text": "An article."}\n{"claim": "Good."}', "no 'claim'"),
    ],
    ids=range(7),
)
def test_a_bad_row_keeps_its_place(tmp_path, name, text, message):
    bad, good = read(tmp_path, name, text)
    assert (bad.place, good.claim, good.error) == (f"{name} line 2", "Good.", None)
    assert message in bad.error


def test_a_workbook_gives_its_one_sheet_of_claims(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Notes"])
    sheet = workbook.create_sheet("May")
    for row in (["Checked in May"], ["id", "Claim"], ["007", 'It is "grey",\nsurely.'], [], [8, "It moved."]):
        sheet.append(row)
    workbook.save(path := tmp_path / "claims.xlsx")
    assert [row.cells for row in read_claims(path).rows] == [
        {"id": "007", "Claim": 'It is "grey",\nsurely.'},
        {"id": "8", "Claim": "It moved."},
    ]
    workbook.copy_worksheet(sheet)
    workbook.save(path)
    with pytest.raises(ValueError, match="'May' and 'May Copy' each hold claims"):
        read_claims(path)
    path.write_bytes(path.read_bytes()[:900])
    with pytest.raises(ValueError, match="cannot be opened as a workbook"):
        read_claims(path)
