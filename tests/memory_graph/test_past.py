from datetime import date

import pytest

from egocue.memory_graph.when.past import periods

TODAY = date(2026, 3, 11)


@pytest.mark.parametrize(
    ("text", "first", "last"),
    [
        ("on 4 December, 2023?", "2023-12-04", "2023-12-04"),
        ("Dec. 4th 2023", "2023-12-04", "2023-12-04"),
        ("the 3rd of May", "2025-05-03", "2025-05-03"),
        ("March 11", "2026-03-11", "2026-03-11"),
        ("2026-02-28", "2026-02-28", "2026-02-28"),
        ("in February 2024", "2024-02-01", "2024-02-29"),
        ("in march", "2026-03-01", "2026-03-31"),
        ("in May", "2025-05-01", "2025-05-31"),
        ("during 2022", "2022-01-01", "2022-12-31"),
        ("yesterday", "2026-03-10", "2026-03-10"),
        ("last week", "2026-03-02", "2026-03-08"),
        ("last weekend", "2026-03-07", "2026-03-08"),
        ("next month", "2026-04-01", "2026-04-30"),
        ("three months ago", "2025-12-01", "2025-12-31"),
        ("a year ago", "2025-01-01", "2025-12-31"),
    ],
)
def test_a_period_is_read_once(text, first, last):
    assert [(str(found.first), str(found.last)) for found in periods(text, TODAY)] == [(first, last)]


@pytest.mark.parametrize("text", ["I may march on", "2000 steps", "31 February", "2026-13-45", "in Mayfair", "2 marks"])
def test_other_words_and_impossible_dates_are_none(text):
    assert periods(text, TODAY) == []
