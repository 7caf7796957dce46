import pytest

from fairseq_coref.documents.layouts import is_wrapped, read_layout

LONG = "Please sign the contract that we sent you and\nsend it back."


@pytest.mark.parametrize(
    "source, sentences",
    [
        (
            "Ben wrote:\n> I opened the\n> box.\n>\n> > Is it\n> > here?\nNo",
            ["Ben wrote:", "I opened the box.", "Is it here?", "No"],
        ),
        ("> - one\n> - two", ["one", "two"]),
        ("From: Tom Lee\nTo: Ana Ruiz\nSubject: Tea", ["From: Tom Lee", "To: Ana Ruiz", "Subject: Tea"]),
        (f"{LONG}\n\nBest regards,\nTom Lee\nAcme", [LONG.replace("\n", " "), "Best regards,", "Tom Lee", "Acme"]),
        ("In the morning we met\nAna at home.", ["In the morning we met Ana at home."]),
    ],
)
def test_lines_are_joined_where_they_were_wrapped(source, sentences):
    assert [each.text for each in read_layout(source, "text").sentences("en")] == sentences


def test_quoted_lines_keep_their_marks():
    for layout in ("text", "prose"):
        read = read_layout("> I opened the\n> box.\n", layout)
        assert read.rebuilt(read.sentences("en"), ["Ich sah die Box."], list, "de") == "> Ich sah die\n> Box.\n"


@pytest.mark.parametrize(
    "source, verdict",
    [
        (LONG, True),
        (f"Hi Ana,\n\n{LONG}\n\nBest regards,\nBob Ray\nSales Manager\n", True),
        (LONG.lower(), False),
        ("We sent you the contract on Monday.\nPlease sign it,\nand send it back.\nThanks.\nBye.", False),
        ("Tea\ncoffee\nmilk", False),
        ("Laptops\nAccessories for tablets and smart watches\niPad cases\nCables", False),
        ("", False),
    ],
)
def test_a_wrapped_text_is_told_from_one_with_a_sentence_on_each_line(source, verdict):
    assert is_wrapped(source) == verdict
