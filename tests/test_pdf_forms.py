"""The values of a filled PDF form are read beside their labels."""

import pytest
from drawn_pdf import drawn, sentences, stacked, write

from derec_pipeline.files.readers import pdf as reader


@pytest.fixture
def read(tmp_path):
    def read(labels, *fields):
        def page(canvas):
            write(canvas, labels)
            for number, (kind, x, y, options) in enumerate(fields):
                size = {"size": 12} if kind in ("checkbox", "radio") else {"width": 100, "height": 16}
                getattr(canvas.acroForm, kind)(x=x, y=y - 4, **{"name": f"f{number}", **size, **options})

        return sentences(drawn(tmp_path / "a.pdf", page))

    return read


def text(x, y, value, **options):
    return "textfield", x, y, {"value": value, **options}


@pytest.mark.parametrize(("dx", "dy"), [(-90, 0), (0, 17), (0, -14)], ids=["left", "above", "below"])
def test_a_value_is_written_after_its_label(read, dx, dy):
    spots = [(160, 700), (400, 700), (160, 650), (400, 650)]
    pairs = [("Boat", "Grey Gull"), ("Berth no.", "47"), ("Any pets?", "A cat"), ("Radio", "")]
    labels = [(x + dx, y + dy, label) for (x, y), (label, _) in zip(spots, pairs, strict=True)]
    fields = [text(x, y, value) for (x, y), (_, value) in zip(spots, pairs, strict=True)]
    found = read([(70, 760, "Return it by May."), *labels, (70, 600, "Sign it.")], *fields)
    assert found == ["Return it by May.", "Boat: Grey Gull", "Berth no.: 47", "Any pets: A cat", "Radio", "Sign it."]


def test_a_choice_gives_the_words_that_are_shown(read):
    choice = ("choice", 160, 700, {"value": "n", "options": [("Eastby", "e"), ("Norcove", "n")]})
    assert read([(70, 700, "Home port:")], choice) == ["Home port: Norcove"]


def test_a_check_box_says_yes_or_no(read):
    labels = [(90, 700, "Needs power"), (90, 680, "Needs water"), (70, 660, "Insured:")]
    boxes = [("checkbox", x, y, {"checked": on}) for x, y, on in [(70, 700, True), (70, 680, False), (160, 660, True)]]
    assert read(labels, *boxes) == ["Needs power: yes", "Needs water: no", "Insured: yes"]


@pytest.mark.parametrize("spots", [[(160, 700), (240, 700)], [(80, 682), (80, 664)]], ids=["in a row", "in a column"])
def test_radio_buttons_give_the_question_and_what_was_chosen(read, spots):
    labels = [(x + 16, y, name) for (x, y), name in zip(spots, ["Cash", "Cheque"], strict=True)]
    buttons = [("radio", x, y, {"name": "pay", "value": f"v{n}", "selected": n == 1}) for n, (x, y) in enumerate(spots)]
    assert read([(70, 700, "Paid by:"), *labels], *buttons) == ["Paid by: Cheque", "Not chosen: Cash"]


def test_a_value_fills_the_blank_in_a_sentence(read):
    line = [(70, 700, "I keep __________________ boats in the inner harbour.")]
    assert read(line, text(102, 700, "three")) == ["I keep three boats in the inner harbour."]


def test_a_unit_follows_its_value_and_a_tooltip_stands_in_for_a_label(read):
    labels = [(70, 700, "Length:"), (265, 700, "metres")]
    found = read(labels, text(160, 700, "14"), text(160, 600, "Red", tooltip="Colour of hull"))
    assert found == ["Length: 14 metres", "Colour of hull: Red"]


def test_fields_in_a_table_get_its_headers(read):
    labels = [(70, 720, "Boat"), (162, 720, "Crew"), (282, 720, "Tons"), (70, 700, "Tern"), (70, 680, "Auk")]
    fields = [text(160, 700, "4"), text(280, 700, "7"), text(160, 680, "6"), text(280, 680, "9")]
    assert read(labels, *fields) == ["Boat: Tern; Crew: 4; Tons: 7", "Boat: Auk; Crew: 6; Tons: 9"]


def test_hidden_fields_and_passwords_are_left_out(read):
    fields = [
        text(160, 700, "47"),
        text(160, 650, "x", annotationFlags="hidden"),
        text(160, 600, "y", fieldFlags="password"),
    ]
    assert read([(70, 700, "Berth:")], *fields) == ["Berth: 47"]


def test_a_form_with_too_many_fields_says_so(read, tmp_path, monkeypatch):
    monkeypatch.setattr(reader, "_MAX_FIELDS", 1)
    assert read([(70, 700, "It opened.")], text(160, 650, "1"), text(160, 600, "2")) == ["It opened."]
    assert "too many fields" in reader.read_pdf(tmp_path / "a.pdf").remark


@pytest.mark.parametrize("blank", ["_" * 14, "." * 28])
def test_a_flattened_value_takes_the_place_of_its_blank(tmp_path, blank):
    printed = [(70, 700, f"The owner pays {blank} crowns for berth {blank} each year."), (70, 680, "Dogs are welcome.")]
    found = sentences(drawn(tmp_path / "a.pdf", [*printed, (160, 701, "385"), (320, 701, "47")]))
    assert found == ["The owner pays 385 crowns for berth 47 each year.", "Dogs are welcome."]


def test_flattened_values_are_read_beside_their_labels(tmp_path):
    labels = stacked(["Boat", "Yearly fee", "Deposit"], 70, 700, 30)
    values = stacked(["Grey Gull", "385 crowns", "50 crowns"], 170, 700, 30, 10, "Courier")
    found = sentences(drawn(tmp_path / "a.pdf", [*labels, *values]))
    assert found == ["Boat: Grey Gull", "Yearly fee: 385 crowns", "Deposit: 50 crowns"]
