"""Emails, subtitles, and the dates and metadata that files give their documents."""

import json
from datetime import date, datetime
from email.message import EmailMessage

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from derec_pipeline.files.readers.documents import read_documents
from derec_pipeline.inference.sentences import split_sentences, unwrap


@pytest.fixture
def read(tmp_path):
    def run(name, content=None):
        if content is not None:
            (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        (tmp_path / "~last.txt").write_text("Good.")
        reports = []
        return read_documents(tmp_path, report=reports.append).documents[:-1], reports

    return run


def sentences(document):
    return [unwrap(document.text[start:end]) for start, end in split_sentences(document.text)]


def mail(body, **options):
    message = EmailMessage()
    message["Subject"], message["From"] = "Weir repairs – café", "Clerk <clerk@example.org>"
    message["Date"] = "Tue, 07 Mar 2023 09:15:00 +0100"
    message.set_content(body, **options)
    return message


@pytest.mark.parametrize("options", [{}, {"cte": "base64"}, {"cte": "quoted-printable", "charset": "cp1250"}])
def test_an_email_gives_its_words_date_and_sender(read, options):
    body = "The weir at Řeka needs 40 new\nposts.\n\nYou wrote:\n> It had 12\n> last year.\n>> Had it?\nYes."
    (document, quoted), reports = read("a.eml", bytes(mail(body, **options)))
    assert sentences(document)[1:] == ["The weir at Řeka needs 40 new posts.", "You wrote:", "Yes."]
    assert (quoted.source, quoted.date, sentences(quoted)) == ("a.eml#2", None, ["It had 12 last year.", "Had it?"])
    assert (document.title, document.date, reports) == ("Weir repairs – café", "2023-03-07T09:15:00+01:00", [])
    assert json.loads(document.metadata) == {"from": "Clerk <clerk@example.org>"}


def test_an_email_is_read_once_with_what_it_forwards_and_names_its_attachments(read):
    message = mail("View this in a browser.")
    message.add_alternative("<style>p {}</style><p>It holds 10<sup>4</sup> litres.</p>", subtype="html")
    message.add_attachment(b"%PDF", "application", "pdf", filename="plan.pdf")
    older = mail("The sluice is shut.")
    older.replace_header("Date", "Mon, 04 May 2020 08:00:00 +0000")
    message.add_attachment(older)
    (document, forwarded), (report,) = read("a.eml", bytes(message))
    assert (sentences(document)[-1], sentences(forwarded)[-1]) == ("It holds 10^4 litres.", "The sluice is shut.")
    assert (document.date[:10], forwarded.date[:10]) == ("2023-03-07", "2020-05-04")
    assert "browser" not in document.text
    assert "attachments are left out (plan.pdf)" in report


@pytest.mark.parametrize("subtype", ["plain", "html"])
@pytest.mark.parametrize(
    ("headers", "day"),
    [
        ("From: Ann Lee\nSent: Monday, May 4, 2020 8:05 PM\nTo: Clerk\nSubject: Tolls", "2020-05-04"),
        ("From: ann@example.org\nDate: Mon, May 4, 2020 at 8:05\u202fAM\nSubject: Tolls", "2020-05-04"),
        ("From: Ann\nSubject: Re: Tolls\nDate: 4 May 2020 at 08:05:10 BST\nTo: Clerk", "2020-05-04"),
        ("Von: Ann\nGesendet: Montag, 4. Mai 2020 08:05\nAn: Clerk", ""),
    ],
    ids=range(4),
)
def test_a_message_pasted_into_an_email_does_not_take_its_date(read, subtype, headers, day):
    body = f"Note: the toll is now 7 crowns.\n\n{headers}\n\nThe toll is 5 crowns."
    body = body.replace("\n", "<br>") if subtype == "html" else body
    (own, pasted), _ = read("a.eml", bytes(mail(body, subtype=subtype)))
    assert (own.date[:10], sentences(own)[-1]) == ("2023-03-07", "Note: the toll is now 7 crowns.")
    assert ((pasted.date or "")[:10], sentences(pasted)[-1]) == (day, "The toll is 5 crowns.")


def test_an_invitation_is_no_pasted_message(read):
    body = "What: Toll meeting\nWhen: 21 March 2023 10:00\nWhere: Room 4\n\nThe toll is 7 crowns."
    (own,), _ = read("a.eml", bytes(mail(body)))
    assert (own.date[:10], sentences(own)[-1]) == ("2023-03-07", "The toll is 7 crowns.")


@pytest.mark.parametrize("mark", ["blockquote type=cite", "blockquote class=gmail_quote", "div class=yahoo_quoted"])
def test_what_an_html_reply_quotes_does_not_take_its_date(read, mark):
    body = f"<blockquote>It is 7 now.</blockquote><{mark}><blockquote><p>It is 5.</blockquote>"
    (own, quoted), _ = read("a.eml", bytes(mail(body, subtype="html")))
    assert (sentences(own)[-1], quoted.text, quoted.date) == ("It is 7 now.", "It is 5.", None)


SRT = """1
00:00:01,000 --> 00:00:03,000
{\\an8}<i>The weir has
stood since</i>

2
00:00:08,000 --> 00:00:09,000
1911

3
00:00:09,000 --> 00:00:10,000
and is < 4 m high.
4
00:00:10,000 --> 00:00:12,000
- Is it safe
- Yes & no.
"""
VTT = """WEBVTT - a title
Kind: captions

STYLE
::cue { color: red }

intro
00:01.000 --> 00:03.000 align:start
The weir<00:02.000><c.loud> has stood</c>

NOTE check
this year

00:03.000 --> 00:05.000
The weir has stood
since 1911 and is &lt; 4 m high.

7
01:00:05.000 --> 01:00:06.000
>> Is it safe
&gt;&gt; Yes &amp; no.
"""


@pytest.mark.parametrize(("name", "content"), [("a.srt", SRT), ("a.vtt", VTT), ("b.srt", SRT.replace("\n", "\r\n"))])
def test_subtitles_give_whole_sentences(read, name, content):
    (document,), _ = read(name, content)
    assert sentences(document) == ["The weir has stood since 1911 and is < 4 m high.", "Is it safe", "Yes & no."]


def test_subtitles_keep_their_speakers_and_pauses(read):
    cues = [(1, "<v Chair>it is"), (2, "<v Chair>open</v>"), (3, "<v.shy Clerk>no"), (9, "it is shut")]
    content = "WEBVTT\n\n" + "\n\n".join(f"00:0{at}.000 --> 00:0{at}.900\n{words}" for at, words in cues)
    assert sentences(read("a.vtt", content)[0][0]) == ["Chair: it is open", "Clerk: no", "it is shut"]


@pytest.mark.parametrize(
    ("name", "content", "report"),
    [
        ("a.eml", "Just words.", "no email's headers"),
        ("a.eml", "Subject: a\n\n" + "\n" * 600_000, "limit of 600,000 lines"),
        ("a.eml", "Content-Type: text/html\n\n" + "<p>a" * 200_000, "limit of 100,000 tags"),
        ("a.eml", "Content-Type: multipart/mixed; boundary=b\n\n" + "--b\n\nx\n" * 400, "limit of 300 parts"),
        ("a.srt", "Just words.", "no cues"),
        ("a.vtt", "WEBVTT\n", "it has no text"),
        ("a.srt", SRT + "\n" * 200_000, "limit of 200,000 lines"),
    ],
    ids=range(7),
)
def test_a_bad_email_or_subtitle_file_is_named(read, name, content, report):
    documents, (found,) = read(name, content)
    assert (documents, report in found) == ([], True)


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl", "nested.jsonl", "a.parquet"])
def test_other_columns_are_the_date_and_the_metadata(read, tmp_path, name):
    row = {
        "id": "7",
        "text": "It is.",
        "Published at": "2023-03-07",
        "outlet": "Courier",
        "desk": "",
        "raw": "x" * 3_000,
    }
    contents = {
        "a.csv": f"{','.join(row)}\n{','.join(row.values())}",
        "a.jsonl": json.dumps(row),
        "nested.jsonl": json.dumps(
            {"id": 7, "text": "It is.", "metadata": {"date": "2023-03-07", "outlet": "Courier"}}
        ),
    }
    if name == "a.parquet":
        row |= {"Published at": date(2023, 3, 7), "vector": [0.5] * 384, "picture": b"\0"}
        pq.write_table(pa.Table.from_pylist([row]), tmp_path / name)
    (document,), reports = read(name, contents.get(name))
    assert (document.source, document.date, reports) == (f"{name}#7", "2023-03-07", [])
    assert json.loads(document.metadata) == {"outlet": "Courier"}


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (
            ["7 March 2023", "Mar 7th, 2023", "2023/3/7", "20230307", "07.03.2023", "7-Mar-23", 44992],
            ["2023-03-07"] * 7,
        ),
        (["07/03/2023", "25/12/2023"], ["2023-03-07", "2023-12-25"]),
        (["3/7/23 9:15", "12/25/23"], ["2023-03-07T09:15:00", "2023-12-25"]),
        (["March 2023", 2023, 2023.0, "3/25/68"], ["2023-03", "2023", "2023", "1968-03-25"]),
        (["Tue, 07 Mar 2023 09:15:00 GMT", 1678180500, 1678180500000], ["2023-03-07T09:15:00+00:00"] * 3),
        ([str(datetime(2023, 3, 7, 9, 15))], ["2023-03-07 09:15:00"]),
    ],
)
def test_dates_are_read_as_people_write_them(read, written, expected):
    documents, reports = read("a.json", json.dumps([{"text": "It is.", "date": day} for day in written]))
    assert ([document.date for document in documents], reports) == (expected, [])


@pytest.mark.parametrize(
    ("written", "reason"),
    [
        *((written, "cannot be read") for written in ("202303070915", "230307", "23-03-07", "5-7 March 2023")),
        ("07/03/2023", "the day or the month first"),
        ("7 March", "cannot be read"),
        ("soon", "cannot be read"),
        (12, "cannot"),
    ],
)
def test_a_date_is_never_guessed(read, written, reason):
    (document,), (report,) = read("a.json", json.dumps([{"text": "It is.", "date": written}]))
    assert (document.date, json.loads(document.metadata)) == (None, {"date": written})
    assert report.startswith("Read a.json#1 without a date") and reason in report


def test_a_sign_at_the_start_of_a_line_is_no_mark(read):
    assert sentences(read("a.srt", "1\n0:01 --> 0:02\nIt made\n-$5 million.")[0][0]) == ["It made -$5 million."]
    message = mail("Muñoz won\n>50% in May.", charset="iso-8859-1")
    assert unwrap(read("a.eml", bytes(message))[0][0].text).endswith("Muñoz won >50% in May.")


def test_speakers_who_share_a_line_or_their_words_stay_apart(read):
    content = "WEBVTT\n\n0:01 --> 0:02\n<v Chair>Yes.</v> <v Clerk>No.</v>\n\n0:02 --> 0:03\n<v Guest>No."
    assert sentences(read("a.vtt", content)[0][0]) == ["Chair: Yes.", "Clerk: No.", "Guest: No."]


def test_a_flag_is_no_date_and_a_dotted_column_is_kept(read, tmp_path):
    row = {"text": "It is.", "published": True, "created_at": "2023-03-07", "by.desk": "city"}
    pq.write_table(pa.Table.from_pylist([row]), tmp_path / "a.parquet")
    (document,), reports = read("a.parquet")
    assert (document.date, reports) == ("2023-03-07", [])
    assert json.loads(document.metadata) == {"published": True, "by.desk": "city"}


def test_a_name_before_each_cue_stays_out_of_the_sentence(read):
    cues = ["Mia Cole: We sold about", "Mia Cole: 4,000 tickets.", "Raj: Good."]
    content = "WEBVTT\n\n" + "\n\n".join(f"0:0{at} --> 0:0{at + 1}\n{words}" for at, words in enumerate(cues))
    assert sentences(read("a.vtt", content)[0][0]) == ["Mia Cole: We sold about 4,000 tickets.", "Raj: Good."]
