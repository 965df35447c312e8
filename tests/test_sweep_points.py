"""`--vary`, and the CSV of parameter sets."""

from pathlib import Path

import pytest

import spikeloop
from spikeloop import InputError
from spikeloop.studies.sweep.point_table import MAX_CHARACTERS, read_points
from spikeloop.studies.sweep.points import Grid, parse_axis

PLAIN = "drive.g_tonic,neuron.current_na\n0.04,-5\n0.055,-4.5\n"


def read(text, encoding="utf-8"):
    Path("points.csv").write_bytes(text.encode(encoding))
    points = read_points(Path("points.csv"))
    return points.keys, list(points)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ("0.02:0.06:5", [0.02, 0.03, 0.04, 0.05, 0.06]),
        ("10:40:4", [10, 20, 30, 40]),
        ("1:-1:5", [1, 0.5, 0, -0.5, -1]),
        (" 3 : 3 : 1", [3]),
        ("1e-3, 25,-2", [0.001, 25, -2]),
    ],
)
def test_an_axis_has_the_values_that_one_would_type(values, expected):
    key, axis = parse_axis(f"some.key={values}")
    assert (key, repr(list(axis))) == ("some.key", repr(expected))


@pytest.mark.parametrize(
    "text",
    ["k", "k=", "k=0:1", "k=0:1:0", "k=0:1:1", "k=0:1:2.5", "k=0,1:0,2:3", "k=0:inf:3", "k=nan"],
)
def test_a_bad_axis_is_refused(text):
    with pytest.raises(InputError, match="--vary"):
        parse_axis(text)


@pytest.mark.parametrize("axes", [["a=0:1:1e15"], ["a=0:1:9999999"] * 5])
def test_a_grid_has_a_limit(axes):
    with pytest.raises(InputError, match="1 to 10,000,000 points"):
        Grid(map(parse_axis, axes))


@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        "\ufeff" + PLAIN.replace("\n", "\r\n"),
        PLAIN.replace("\n", "\r"),
        PLAIN.replace(",", "\t"),
        PLAIN.replace(",", " , ").replace("-", "−").upper(),
        "My points\n\n# a remark\n" + PLAIN.replace("\n", ",,\n") + ",,\n",
        "drive.g_tonic;neuron.current_na\n0,04;-5\n0,055;-4,5",
        'drive.g_tonic,neuron.current_na\n"0,04",-5\n"5,5E-02","-4,500"',
        ",drive.g_tonic,neuron.current_na\n0,0.04,-5.0\n1,0.055,-4.5\n",
        "remarks,drive.g_tonic,neuron.current_na,steady\n=A1,0.04,-5,true\nb,0.055,-4.5,\n",
    ],
)
def test_tables_as_people_save_them(text):
    assert read(text) == (["drive.g_tonic", "neuron.current_na"], [(0.04, -5), (0.055, -4.5)])


def test_one_column_with_decimal_commas():
    assert read("drive.g_tonic\n0,04\n0,05\n") == (["drive.g_tonic"], [(0.04,), (0.05,)])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no header row"),
        ("0.04,-5\n", "no header row"),
        ("seed\n", "a row of numbers for each point"),
        (PLAIN + "0,04,-5\n", "line 4 has a cell under no heading"),
        (PLAIN + "0.04\n", "line 4: neuron.current_na should be a number, not ''"),
        (PLAIN + "#N/A,1\n", "line 4: drive.g_tonic should be a number"),
        (PLAIN + "=1+1,1\n", "should be a number, not '=1\\+1'"),
        (PLAIN + "nan,1\n", "should be a number"),
        (PLAIN + '0.04,"1,000"\n', "1,000 is ambiguous; write 1000 or 1.0000"),
        ("drive.g_tonic;seed\n0,04;1.000\n", "1.000 is ambiguous"),
        pytest.param("seed\n" + "1\n" * (MAX_CHARACTERS // 2), "over the limit", id="huge"),
    ],
)
def test_a_bad_table_is_explained(text, message):
    with pytest.raises(InputError, match=f"points.csv: .*{message}"):
        read(text)


def test_another_encoding_is_explained():
    with pytest.raises(InputError, match="save it as UTF-8"):
        read(PLAIN, "utf-16")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (PLAIN + "-1,0\n0.04,0\n", "line 4: drive.g_tonic: should be greater than or equal to 0"),
        ("seed\n1\n2.5\n3\n", "line 3: seed: should be a valid integer"),
        ("seed,g_tonic\n1,0.04\n", "did you mean drive.g_tonic"),
        ("seed,seed\n1,2\n", "seed is varied twice"),
    ],
)
def test_a_bad_point_is_refused_before_the_sweep(text, message):
    Path("points.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        spikeloop.sweep(points="points.csv")
