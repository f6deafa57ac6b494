"""What is left over when two names are aligned."""

import random

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from alligator_tasks.linking.compare.differences import differences
from alligator_tasks.linking.compare.names import Step, align
from alligator_tasks.linking.text.terms import differ_unfolded
from alligator_tasks.training.synthetic import noise
from tests.support.world import words


def left_over(cells, names):
    """For each pair, the cell's words and the name's."""
    found = differences(align(cells, names, None), cells)
    found = found.where(found.is_left)
    left = [([], []) for _ in cells]
    for owner, of_name, word in zip(found.owner, found.of_name.tolist(), found.word, strict=True):
        left[owner][of_name].append(found.texts[word])
    return [tuple(map(" ".join, each)) for each in left]


@pytest.mark.parametrize(
    ("cell", "name"),
    [
        ("CORVANE INTL MFG CTR", "Corvane International Manufacturing Centre Ltd"),
        ("17 Alder Ave", "17 Alder Avenue"),
        ("Aldermoor FC", "Aldermoor"),
        ("Norvex & Co", "Norvex Company"),
        ("ETH Aldermoor", "Eidgenössische Technische Hochschule Aldermoor"),
        ("Aldermoor DoT", "Aldermoor Department of Transport"),
        ("Park Seo Yeon", "Seoyeon Park"),
        ("Bill Quill", "William Quill"),
        ("Quill, W.", "William Quill"),
        ("Rocky II", "Rocky 2"),
        ("The Second Fleet", "2nd Fleet"),
        ("Olive oil 0,5 l", "Olive Oil 500ml"),
        ("Rope 1,000 m", "Rope 1km"),
        ("Pipe 22", "Pipe 22 mm"),
        ("Tonic 6 x 200ML", "Tonic 6x20cl"),
        ("Router RT-AX58", "Router RTAX58"),
        ("9B Alder Road", "Flat B, 9 Alder Road"),
        ("Eastern Railway", "East Railway"),
    ],
)
def test_nothing_is_left_of_a_variant(cell, name):
    assert left_over([cell, name], [name, cell]) == [("", "")] * 2


@pytest.mark.parametrize(
    ("cell", "name", "left"),
    [
        ("Ada Quill", "Ben Quill", ("ada", "ben")),
        ("Corvane Solar 2", "Corvane Solar 1", ("2", "1")),
        ("Hose 1.5m", "Hose 15m", ("1.5m", "15m")),
        ("Flour 2kg", "Flour 2 l", ("2kg", "2l")),
        ("North Korea", "South Korea", ("north", "south")),
        ("Flat 3, 12 Alder Road", "Flat 12, 3 Alder Road", ("3 12", "12 3")),
        ("Flat 3, 3 Alder Road", "3 Alder Road", ("3", "")),
        ("1/12 Alder Road", "112 Alder Road", ("1 12", "112")),
        ("Group A", "Group B", ("a", "b")),
        ("Part 20150", "Part 20151", ("20150", "20151")),
        ("C++", "C#", ("++", "#")),
        ("Norvex Holdings Ltd", "Norvex Ltd", ("holdings", "")),
        ("Alder Clinic", "Alder Grove Clinic", ("", "grove")),
        ("", "Alder", ("", "alder")),
    ],
)
def test_the_words_that_tell_relatives_apart_are_left(cell, name, left):
    assert left_over([cell, name], [name, cell]) == [left, left[::-1]]


@pytest.mark.parametrize(
    ("cell", "name", "step"),
    [
        ("Recieve", "Receive", Step.TYPO),
        ("G0rdon", "Gordon", Step.TYPO),
        ("Prednisone", "Prednisolone", Step.SIMILAR),
        ("Tim", "Tam", Step.SIMILAR),
        ("Traders", "Trader", Step.REWRITTEN),
    ],
)
def test_how_a_word_is_met(cell, name, step):
    assert align([cell], [name], None).cell.step.tolist() == [step]


@pytest.mark.parametrize(
    ("one", "other", "differ"),
    [("2.5mm", "25mm", True), ("C", "C++", True), ("1,000", "1000", False), ("A-7", "A7", False), ("II", "2", False)],
)
def test_what_folding_would_lose(one, other, differ):
    assert differ_unfolded(one, other) == differ


NAMES = [f"{a} {b} {c}" for a, b, c in zip(words(40), words(40, 1), ["Mill", "7", "Works", "East"] * 10, strict=True)]
texts = st.sampled_from(NAMES) | st.text(max_size=20) | st.text("12.,xX lmkg+#-/Aa", max_size=12)


@given(st.lists(st.tuples(texts, texts), max_size=6))
def test_a_pair_is_aligned_alike_in_any_batch_and_a_name_equals_itself(pairs):
    cells, names = [each for each, _ in pairs], [each for _, each in pairs]
    assert left_over(cells, names) == [left_over([cell], [name])[0] for cell, name in pairs]
    assert left_over(cells, cells) == [("", "")] * len(pairs)


@given(st.sampled_from(NAMES), st.integers(0, 10_000))
def test_a_relative_is_never_the_same_name_and_letter_case_changes_nothing(name, seed):
    relative = noise.relative(name, ["Quux Zebra", "Vortex Yak"], random.Random(seed))
    assume(set(relative.split()) != set(name.split()))
    (left,) = left_over([relative], [name])
    assert left != ("", "")
    assert left_over([relative.upper(), relative.lower()], [name.lower(), name]) == [left] * 2
