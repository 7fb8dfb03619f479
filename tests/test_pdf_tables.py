"""A PDF's tables are read a row at a time, with their headers."""

import pytest
from drawn_pdf import drawn, flowed, para, placed, sentences, stacked, write
from reportlab.platypus import Table

from derec_pipeline.files.readers.pdf import read_pdf
from derec_pipeline.inference.sentences import unwrap

BEFORE, AFTER = "The harbour master sent these figures to the council.", "They were not disputed."
STYLES = {
    "grid": [("GRID", (0, 0), (-1, -1), 0.5, "black")],
    "bare": [],
    "level rules": [("LINEBELOW", (0, 0), (-1, -1), 0.5, "black")],
    "framed": [("BOX", (0, 0), (-1, -1), 1, "black"), ("LINEAFTER", (0, 0), (-1, -1), 0.5, "black")],
    "shaded": [("BACKGROUND", (0, 0), (-1, 0), "grey"), ("FONT", (0, 0), (-1, 0), "Helvetica-Bold")],
}
BOATS = [["Boat", "Crew", "Catch (kg)"], ["Grey Gull", "4", "1,250"], ["Tern", "", "980"], ["Puffin", "12", "14,305"]]
BOAT_ROWS = [
    "Boat: Grey Gull; Crew: 4; Catch (kg): 1,250",
    "Boat: Tern; Catch (kg): 980",
    "Boat: Puffin; Crew: 12; Catch (kg): 14,305",
]


@pytest.fixture
def pdf(tmp_path):
    return tmp_path / "a.pdf"


def rows_of(pdf, rows, style, **options):
    found = sentences(flowed(pdf, BEFORE, Table(rows, style=style, spaceAfter=8, **options), AFTER))
    assert (found[0], found[-1]) == (BEFORE, AFTER)
    return found[1:-1]


@pytest.mark.parametrize("align", ["LEFT", "RIGHT", "CENTER"])
@pytest.mark.parametrize("style", STYLES)
def test_each_row_names_its_cells(pdf, style, align):
    assert rows_of(pdf, BOATS, [*STYLES[style], ("ALIGN", (1, 1), (-1, -1), align)], colWidths=130) == BOAT_ROWS


@pytest.mark.parametrize("align", ["TOP", "MIDDLE", "BOTTOM"])
@pytest.mark.parametrize("style", ["grid", "bare", "level rules"])
def test_a_wrapped_cell_stays_in_its_row(pdf, style, align):
    rows = [
        ["Job", "What was done", "Cost in whole crowns"],
        ["Slipway", "Relaid the stones from the boat shed down to the Low Water Mark and sealed them", "4,100"],
        ["Crane on the North Quay extension", "Greased", "95"],
        ["Buoys", "Painted all nine and moved two of them out to Skerry Point", "800"],
    ]
    cells = [[para(cell) for cell in row] for row in rows]
    found = rows_of(pdf, cells, [*STYLES[style], ("VALIGN", (0, 0), (-1, -1), align)], colWidths=[90, 150, 70])
    assert found == ["; ".join(map(": ".join, zip(rows[0], row, strict=True))) for row in rows[1:]]


@pytest.mark.parametrize("align", ["LEFT", "CENTER"])
@pytest.mark.parametrize("style", ["grid", "bare"])
def test_merged_cells_count_in_each_place_that_they_cover(pdf, style, align):
    rows = [
        ["Port", "Boat", "2023", "", "2024", ""],
        ["", "", "Trips", "Tons", "Trips", "Tons"],
        ["Eastby", "Tern", "31", "7", "35", "8"],
        ["", "Puffin", "12", "3", "14", "4"],
        ["Norcove", "Skua", "50", "9", "52", "11"],
        ["", "Auk", "6", "1", "5", "2"],
    ]
    spans = [((2, 0), (3, 0)), ((4, 0), (5, 0)), ((0, 0), (0, 1)), ((1, 0), (1, 1)), ((0, 2), (0, 3)), ((0, 4), (0, 5))]
    layout = [
        ("ALIGN", (0, 0), (-1, -1), align),
        ("VALIGN", (0, 0), (-1, -1), "MIDDLE" if align == "CENTER" else "TOP"),
    ]
    found = rows_of(pdf, rows, [*STYLES[style], *layout, *(("SPAN", *span) for span in spans)], colWidths=60)
    assert found[1::2] == [
        "Port: Eastby; Boat: Puffin; 2023 Trips: 12; 2023 Tons: 3; 2024 Trips: 14; 2024 Tons: 4",
        "Port: Norcove; Boat: Auk; 2023 Trips: 6; 2023 Tons: 1; 2024 Trips: 5; 2024 Tons: 2",
    ]


@pytest.mark.parametrize("style", ["grid", "bare"])
def test_a_title_and_a_subheading_across_a_table_stand_alone(pdf, style):
    rows = [["Landings in May", "", ""], BOATS[0], BOATS[1], ["Small boats", "", ""], *BOATS[2:]]
    found = rows_of(pdf, rows, [*STYLES[style], ("SPAN", (0, 0), (2, 0)), ("SPAN", (0, 3), (2, 3))], colWidths=100)
    assert found == ["Landings in May", BOAT_ROWS[0], "Small boats", *BOAT_ROWS[1:]]


@pytest.mark.parametrize("repeated", [0, 1])
@pytest.mark.parametrize("style", ["grid", "bare"])
def test_a_table_keeps_its_headers_over_the_page(pdf, style, repeated):
    rows = [[f"Berth {n}", "Let" if n % 2 else "Free", f"{900 + n}"] for n in range(25)]
    table = Table([["Berth", "State", "Fee"], *rows], style=STYLES[style], repeatRows=repeated)
    found = sentences(flowed(pdf, table, pagesize=(400, 300), topMargin=20, bottomMargin=20))
    assert found == [f"Berth: {berth}; State: {state}; Fee: {fee}" for berth, state, fee in rows]


def test_a_new_table_on_the_next_page_has_its_own_headers(pdf):
    other = [["Shed", "Doors", "Rent"], ["North", "2", "300"], ["South", "3", "450"]]
    found = sentences(drawn(pdf, placed(BOATS, [70, 200, 300]), placed(other, [70, 200, 300])))
    assert found[3:] == ["Shed: North; Doors: 2; Rent: 300", "Shed: South; Doors: 3; Rent: 450"]


@pytest.mark.parametrize("colon", ["", ":"])
@pytest.mark.parametrize("style", ["grid", "bare"])
def test_labels_and_values_are_not_taken_for_a_header(pdf, style, colon):
    pairs = [("Owner", "Ida Marsh"), ("Length", "14 m"), ("Built", "1987"), ("Home port", "Eastby")]
    found = rows_of(pdf, [[label + colon, value] for label, value in pairs], STYLES[style])
    assert found == [f"{label}: {value}" for label, value in pairs]


@pytest.mark.parametrize(
    ("rows", "first"),
    [
        ([["Item", "Price"], ["Rope", "12.50"], ["Tar", "7.25"]], "Item: Rope; Price: 12.50"),
        ([["Year", "Wrecks"], ["2021", "3"], ["2022", "5"]], "Year: 2021; Wrecks: 3"),
        ([["", "2022", "2023"], ["Dues", "$1,200", "$900"], ["Loss", "(90)", "-"]], "Dues; 2022: $1,200; 2023: $900"),
        (
            [["Name", "Post", "Town"], ["Ida", "Clerk", "Eastby"], ["Bo", "Chair", "Nor"]],
            "Name: Ida; Post: Clerk; Town: Eastby",
        ),
        ([["No.", "Avg. fee", "Paid?"], ["1", "30", "Yes"], ["2", "35", "No"]], "No.: 1; Avg fee: 30; Paid: Yes"),
    ],
)
def test_a_header_in_plain_type_is_told_from_its_cells(pdf, rows, first):
    assert rows_of(pdf, rows, [])[0] == first


def test_a_table_that_is_drawn_a_column_at_a_time_is_read_by_rows(pdf):
    assert sentences(drawn(pdf, sorted(placed(BOATS, [70, 200, 300])))) == BOAT_ROWS


def test_rules_part_cells_that_almost_touch(pdf):
    padding = [("LEFTPADDING", (0, 0), (-1, -1), 1.2), ("RIGHTPADDING", (0, 0), (-1, -1), 1.2)]
    assert rows_of(pdf, BOATS, [*STYLES["grid"], *padding]) == BOAT_ROWS


@pytest.mark.parametrize("shown", [0, 90])
@pytest.mark.parametrize("turned", [0, 90, 180, 270])
def test_a_turned_page_is_read_upright(pdf, turned, shown):
    def page(canvas):
        canvas.setPageSize((600, 600))
        canvas.setPageRotation(shown)
        canvas.translate(300, 300)
        canvas.rotate(turned)
        write(canvas, [(-200, 150, BEFORE), *placed(BOATS, [-200, -70, 30], top=120)])
        canvas.grid([-205, -75, 25, 100], [132, 116, 100, 84, 68])

    assert sentences(drawn(pdf, page)) == [BEFORE, *BOAT_ROWS]


@pytest.mark.parametrize(
    "items",
    [
        placed([["•", "Eels"], ["•", "Crabs"], ["•", "Whelks"]], [70, 90]),
        placed([["1.", "Cast off"], ["2.", "Row for 3 hours"], ["3.", "Tie up"]], [70, 100]),
        placed([["4.1", "Dues are paid in May."], ["4.2", "Fines are not."], ["4.3", "Nor are gifts."]], [70, 110]),
        placed([["Preface", "1"], ["The fleet", "4"], ["The catch", "9"], ["Accounts", "12"]], [70, 400]),
        placed(
            [["1", "Fleet . . . . . .", "4"], ["2", "Catch . . . . . .", "9"], ["3", "Dues . . . . .", "9"]],
            [70, 99, 200],
        ),
        stacked(["tide  = 1     # low", "depth = 22    # mean", "swell = 333   # high"], 70, 700, 12, 10, "Courier"),
        stacked(["Ida Marsh", "Eastby College", "Eastby"]) + stacked(["Bo Reed", "Norcove Trust", "Norcove"], x=300),
    ],
    ids=["bullets", "steps", "clauses", "contents", "leaders", "code", "authors"],
)
def test_what_only_lines_up_is_no_table(pdf, items):
    assert unwrap(read_pdf(drawn(pdf, items)).text) == unwrap(" ".join(item[2] for item in items))


def test_rows_at_the_top_of_each_page_are_not_taken_for_headers_or_page_numbers(pdf):
    rows = [[f"Skiff {name}", str(n % 2), str(n)] for n, name in enumerate("ABCDEF")]
    pages = [placed([["Boat", "Crew", "Tons"], *rows[n : n + 2]], [70, 200, 300], 810, 20) for n in (0, 2, 4)]
    assert sentences(drawn(pdf, *pages)) == [f"Boat: {boat}; Crew: {crew}; Tons: {tons}" for boat, crew, tons in rows]


def test_the_boxes_of_a_diagram_are_no_table(pdf):
    def page(canvas):
        for x, y, name in [(70, 700, "Harbour board"), (200, 640, "Pilots"), (330, 580, "Lamp keepers")]:
            canvas.rect(x, y, 100, 30)
            canvas.line(x + 100, y + 15, x + 180, y + 15)
            canvas.line(x + 180, y + 15, x + 180, y - 30)
            write(canvas, [(x + 5, y + 10, name)])
        canvas.rect(70, 550, 440, 200)

    assert unwrap(read_pdf(drawn(pdf, page)).text) == "Harbour board Pilots Lamp keepers"


def test_a_header_over_an_empty_column_is_not_lost(pdf):
    rows = [["Boat", "Crew", "Remarks"], ["Tern", "4", ""], ["Auk", "6", ""]]
    assert rows_of(pdf, rows, STYLES["grid"]) == ["Remarks", "Boat: Tern; Crew: 4", "Boat: Auk; Crew: 6"]


@pytest.mark.parametrize("rule", ["-" * 30, "=" * 30, "---------   ----   ----------"])
def test_a_typed_line_of_dashes_is_a_table_s_rule(pdf, rule):
    head, *rows = [f"{boat:<12}{crew:<7}{catch}" for boat, crew, catch in BOATS]
    lines = [BEFORE, "", rule, head, rule, *rows, rule, "", AFTER]
    assert sentences(drawn(pdf, stacked(lines, 70, 700, 12, 10, "Courier"))) == [BEFORE, *BOAT_ROWS, AFTER]


@pytest.mark.parametrize("style", ["grid", "bare"])
@pytest.mark.parametrize(("second", "font"), [("Role", "Helvetica"), ("Boat", "Helvetica-Oblique")])
def test_two_columns_of_words_have_a_header_if_its_words_or_its_type_show_it(pdf, style, second, font):
    rows = [["Member", second], ["Ida Marsh", "Pilot"], ["Bo Reed", "Skipper"], ["Cy Wren", "Mate"]]
    found = rows_of(pdf, rows, [*STYLES[style], ("FONT", (0, 0), (-1, 0), font)], colWidths=100)
    assert found == [f"Member: {name}; {second}: {value}" for name, value in rows[1:]]


def test_a_browsers_cells_may_be_no_further_apart_than_words(pdf):
    def page(canvas):
        canvas.setProducer("Skia/PDF m120")
        rows = [["Boat", "Crew", "Catch"], ["Grey", "4", "1,250"], ["Tern", "7", "980"]]
        write(canvas, placed(rows[:1], [70, 112, 138]))
        write(canvas, [(70, 684, "Grey"), (91.1, 684, " "), (93.9, 684, "Gull")])  # a space may be drawn by itself
        write(canvas, [(114.5, 684, "4"), (138, 684, "1,250"), *placed(rows[2:], [70, 114.5, 138], 668)])

    assert sentences(drawn(pdf, page)) == ["Boat: Grey Gull; Crew: 4; Catch: 1,250", "Boat: Tern; Crew: 7; Catch: 980"]


def test_cells_that_are_centred_in_their_row_keep_their_first_and_last_lines(pdf):
    rows = [
        ["Job", "Work", "Cost", "Remarks"],
        ["Slipway on the east side", "Relaid", "4,100", "Done"],
        ["Crane", "Greased<br/>and then<br/>painted", "95", "Due again<br/>in spring"],
    ]
    cells = [[para(cell) for cell in row] for row in rows]
    assert rows_of(pdf, cells, [("VALIGN", (0, 0), (-1, -1), "MIDDLE")], colWidths=80) == [
        "Job: Slipway on the east side; Work: Relaid; Cost: 4,100; Remarks: Done",
        "Job: Crane; Work: Greased and then painted; Cost: 95; Remarks: Due again in spring",
    ]


@pytest.mark.parametrize(("length", "font"), [("12 m", "Helvetica"), ("12", "Helvetica-Bold")])
def test_a_name_over_figures_is_its_labels_value(pdf, length, font):
    rows = [["Boat", "Grey Gull"], ["Crew", "4"], ["Length", length]]
    found = rows_of(pdf, rows, [*STYLES["grid"], ("FONT", (0, 0), (0, -1), font)])
    assert found == ["Boat: Grey Gull", "Crew: 4", f"Length: {length}"]


def paragraphs(path):
    return [unwrap(text) for text in read_pdf(path).text.split("\n\n")]


def typed(rows, align, pitch=12, gap=0, xs=(70, 260, 340)):
    """Drawn a line at a time. Each label is a list of lines, and its figures stand at that share of its height."""
    items, y = placed([["Measure", "Boats", "Tons"]], xs, 716), 700
    for lines, *figures in rows:
        items += stacked(lines, xs[0], y, pitch) + placed([figures], xs[1:], y - align * pitch * (len(lines) - 1))
        y -= pitch * len(lines) + gap
    return sorted(items, key=lambda item: (-item[1], item[0]))


def named(rows):
    return [f"Measure: {' '.join(lines)}; Boats: {boats}; Tons: {tons}" for lines, boats, tons in rows]


LOWER = [
    (["Landed"], "41", "310"),
    (["Sold at the morning auction", "to buyers from the inland", "towns"], "27", "205"),
    (["Kept in the ice house until", "the spring"], "9", "77"),
    (["Spoiled"], "5", "28"),
]
CAPITALS = [([line.title() for line in lines], *figures) for lines, *figures in LOWER]


@pytest.mark.parametrize("align", [0, 0.5, 1])
@pytest.mark.parametrize(("rows", "gap"), [(LOWER, 0), (LOWER, 5), (CAPITALS, 5)], ids=["tight", "spaced", "capitals"])
def test_a_wrapped_label_stays_with_its_figures(pdf, rows, gap, align):
    assert paragraphs(drawn(pdf, typed(rows, align, gap=gap))) == named(rows)


def test_wrapped_labels_need_not_be_drawn_in_order(pdf):
    items = typed(CAPITALS, 0.5, gap=5)
    late = [item for item in items if item[2] in ("Landed", "41", "310")]
    assert paragraphs(drawn(pdf, [item for item in items if item not in late] + late)) == named(CAPITALS)


@pytest.mark.parametrize("align", [0, 1])
def test_a_line_that_could_belong_to_either_row_stands_alone(pdf, align):
    rows = [CAPITALS[0], CAPITALS[2], CAPITALS[3]]
    lines = rows[1][0]
    middle = [*named([([lines[-align]], "9", "77")]), lines[1 - align]]
    assert paragraphs(drawn(pdf, typed(rows, align)))[1:3] == (middle[::-1] if align else middle)


@pytest.mark.parametrize("font", ["Helvetica", "Helvetica-Bold"])
def test_a_subheading_is_no_part_of_the_label_over_or_under_it(pdf, font):
    items = placed([BOATS[0]], [70, 200, 300], 716)
    for top, heading, row in [(700, "Inshore", BOATS[1]), (664, "Deep sea", BOATS[3])]:
        items += [(70, top, heading, 10, font), *placed([row], [78, 200, 300], top - 12)]
    assert paragraphs(drawn(pdf, items)) == ["Inshore", BOAT_ROWS[0], "Deep sea", BOAT_ROWS[2]]


def test_labels_without_rules_go_with_the_ruled_rows_beside_them(pdf):
    style = [("GRID", (1, 0), (-1, -1), 0.5, "black"), ("LINEBELOW", (0, 0), (-1, 0), 0.5, "black")]
    assert rows_of(pdf, BOATS, [*style, ("BOX", (0, 0), (-1, -1), 0.5, "black")]) == BOAT_ROWS


def test_one_ruled_band_may_hold_rows_whose_labels_are_wrapped(pdf):
    def page(canvas):
        write(canvas, typed(LOWER, 1))
        canvas.grid([65, 250, 330, 400], [728, 711, 620])

    assert paragraphs(drawn(pdf, page)) == named(LOWER)


@pytest.mark.parametrize("style", ["grid", "bare"])
@pytest.mark.parametrize(
    ("header", "font", "expected"),
    [
        (["Shed", "Doors", "Rent"], "Helvetica-Bold", ["Shed: North; Doors: 2; Rent: 300"]),
        (["Boat", "Nets", "Pots"], "Helvetica", ["Boat: North; Nets: 2; Pots: 300"]),
        (["Shed", "Doors", "Rent"], "Helvetica", ["Shed; Doors; Rent", "North; 2; 300"]),
    ],
    ids=["bold", "same corner", "unsure"],
)
def test_headers_end_where_another_table_follows_without_a_gap(pdf, style, header, font, expected):
    layout = [*STYLES[style], ("FONT", (0, 4), (-1, 4), font)]
    assert rows_of(pdf, [*BOATS, header, ["North", "2", "300"]], layout, colWidths=90) == [*BOAT_ROWS, *expected]


def test_numbers_over_a_rule_are_headers_and_a_caption_is_none(pdf):
    def page(canvas):
        write(canvas, [(70, 730, "Table 2."), (125, 730, "Tons that were landed in each week of May")])
        write(canvas, placed([["Week", "1", "2", "3"], ["Tern", "40", "35", "52"], ["Auk", "10", "20", "30"]], xs, 712))
        canvas.line(65, 708, 360, 708)

    xs = [70, 200, 270, 340]
    assert paragraphs(drawn(pdf, page))[1:] == ["Week: Tern; 1: 40; 2: 35; 3: 52", "Week: Auk; 1: 10; 2: 20; 3: 30"]


def test_a_bold_row_of_figures_is_no_header(pdf):
    rows = [["All boats", "16", "15,555"], BOATS[1], BOATS[3]]
    assert rows_of(pdf, rows, STYLES["shaded"], colWidths=90) == ["; ".join(row) for row in rows]


def test_figures_that_run_together_get_no_header(pdf):
    lines = [
        "Boat     April     May  June  July",
        "Tern         8      40    35    52",
        "Auk          3      12 1,400 1,350",
        "Skua         6       7     9    11",
    ]
    found = paragraphs(drawn(pdf, stacked(lines, 70, 700, 12, 10, "Courier")))
    assert found[:2] == ["Boat: Tern; April: 8; May: 40; June: 35; July: 52", "Auk; 3; 12 1,400 1,350"]


def test_the_axes_of_a_chart_are_not_paired(pdf):
    axes = placed([["900", "0.30"], ["600", "0.20"], ["300", "0.10"]], [70, 400], step=25)
    assert paragraphs(drawn(pdf, axes)) == ["900 0.30", "600 0.20", "300 0.10"]


def test_an_index_is_no_table(pdf):
    items = []
    for x, letter, entries in [
        (70, "A", ["Anchor, 12", "Auk, 3, 9", "Awl, 7"]),
        (300, "M", ["Mast, 4", "Mole, 8", "Mud, 2"]),
    ]:
        items += [(x, 713, letter, 10, "Helvetica-Bold"), *stacked(entries, x)]
    assert unwrap(read_pdf(drawn(pdf, items)).text) == " ".join(item[2] for item in items)


def test_lines_in_columns_stay_apart_where_they_are_no_table(pdf):
    rows = [
        ["The fleet and its owners", "1"],
        ["The catch of the year", "4"],
        ["Dues and fines", "9"],
        ["Accounts", "12"],
    ]
    assert paragraphs(drawn(pdf, placed(rows, [70, 400]))) == [" ".join(row) for row in rows]


def test_a_name_over_plain_figures_is_no_header(pdf):
    rows = [["Customer", "Dana Whitfield"], ["Boxes", "4"], ["Crates", "7"]]
    assert rows_of(pdf, rows, STYLES["grid"]) == [": ".join(row) for row in rows]


def test_labels_and_values_side_by_side_are_no_header(pdf):
    rows = [["Port", "Eastby", "Clerk", "Ida"], ["Dues", "$90", "Fines", "$6"], ["Boats", "12", "Growth", "3%"]]
    assert rows_of(pdf, rows, STYLES["grid"]) == ["; ".join(row) for row in rows]


def test_a_header_over_words_does_not_go_on_over_figures(pdf):
    rows = [["Member", "Role"], ["Ida", "Pilot"], ["Bo", "Mate"], ["Shed", "Doors"], ["North", "2"], ["South", "3"]]
    assert rows_of(pdf, rows, STYLES["grid"])[-2:] == ["North: 2", "South: 3"]


def test_a_line_that_runs_over_a_rows_gap_is_no_part_of_its_label(pdf):
    items = [
        (70, 714, "These are the figures that the board gave for the year"),
        *placed([["boats", "412"]], [70, 250]),
    ]
    assert paragraphs(drawn(pdf, items)) == [items[0][2], "boats 412"]


def test_rules_with_no_padding_show_a_label_in_capitals_whole(pdf):
    def page(canvas):
        write(canvas, typed(CAPITALS, 1, gap=0.5))
        for y in (712, 697, 660.5, 636):
            canvas.line(65, y, 400, y)

    assert paragraphs(drawn(pdf, page)) == named(CAPITALS)
