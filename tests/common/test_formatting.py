from oddsproof.common.formatting import align_columns, escape_unprintable, format_count, join_words


def test_format_count_pluralizes_and_groups_digits():
    actual = [format_count(count, "trial") for count in (0, 1, 1200, 2.5)]
    assert actual == ["0 trials", "1 trial", "1,200 trials", "2.5 trials"]


def test_join_words_puts_conjunction_last():
    assert [join_words("abc"[:count], "or") for count in (1, 2, 3)] == ["a", "a or b", "a, b or c"]


def test_align_columns_counts_wide_characters_twice():
    assert align_columns([["光", "1"], ["abc", "22"]]) == ["光    1", "abc  22"]


def test_escape_unprintable_keeps_text_and_line_breaks():
    assert escape_unprintable("Δ\x1b[2J\r\udcff\n\t") == "Δ\\x1b[2J\\r\\udcff\n\t"
