import json
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairseq_coref.documents.formats.jsonl.records import Record, read_records
from fairseq_coref.errors import FormatError
from tests.documents.samples import read, write

VALUES = st.recursive(
    st.none() | st.integers() | st.floats(allow_nan=False) | st.text(st.characters(exclude_categories=())),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=6,
)
FIELDS = st.dictionaries(st.text('ab"\\}, :é', max_size=3), VALUES, max_size=3)


@given(FIELDS, FIELDS, st.text(), st.sampled_from([(",", ":"), (" ,\t", " : ")]))
def test_only_the_changed_value_is_spelled_anew(before, after, text, separators):
    line = json.dumps({**before, "text": "OLD TEXT", **after}, separators=separators)
    (record,) = read_records([line], "input")
    spelled = json.dumps(text, ensure_ascii=False)
    for separator in "\x85\u2028\u2029":
        spelled = spelled.replace(separator, json.dumps(separator)[1:-1])
    assert record.with_fields({"text": text}) == line.replace('"OLD TEXT"', spelled)
    assert record.with_fields({"text": "OLD TEXT", "new": [1]}) == line[:-1] + ', "new": [1]}'


@pytest.mark.parametrize(
    "bad", ['{"text": "cut', '{"a": 1,', "[1, 2]", "null", "7 dwarfs", '{"text": "caf\udce9"}', "\0\0\0", "{'a': 1}"]
)
@pytest.mark.parametrize("place", [0, 1, 2])
def test_a_bad_line_spoils_no_other(bad, place):
    lines = ['{"text": "a"}', '{"text": "b"}']
    lines.insert(place, bad)
    found = list(read_records(lines, "input"))
    assert [each.line for each in found] == [1, 2, 3]
    assert [type(each) for each in found] == [FormatError if line == bad else Record for line in lines]


def test_an_indented_record_comes_back_on_one_line():
    (record,) = read_records('[\n {\n  "text": " a  b ",\n  "n": [\n   1.50\n  ]\n }\n]'.split("\n"), "input")
    assert (record.line, record.with_fields({})) == (2, '{ "text": " a  b ", "n": [ 1.50 ] }')


def test_a_corpus_keeps_every_digit_and_half_a_pair_in_other_fields(tmp_path):
    line = '{"text": "Hi", "a": 1e400, "b": [0.12345678901234567890123], "c": "\\ud83d", "d": 123456789012345678901}'
    written = json.loads(write(tmp_path, read(tmp_path, line), "jsonl"), parse_float=Decimal)
    assert written.items() >= json.loads(line, parse_float=Decimal).items()


@pytest.mark.parametrize("field", ["text", "id", "speakers", "genre"])
def test_half_a_pair_is_refused_in_a_field_that_is_read(tmp_path, field):
    with pytest.raises(FormatError, match="input:1: a JSON string holds half of a surrogate pair"):
        read(tmp_path, json.dumps({"text": "Hi", field: "\ud83d"}))
