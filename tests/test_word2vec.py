"""The word2vec example, as its users run it."""

import numpy as np
import pytest

from numbatf.examples import word2vec

TOPICS = [[stem + letter for letter in "abcdefghij"] for stem in ("café", "tea", "milk")]


def lines():
    random = np.random.default_rng(0)
    return [" ".join(random.choice(TOPICS[line % 3], 200)) for line in range(30)]


def test_words_of_one_topic_end_up_close(tmp_path, capsys):
    path = tmp_path / "text.txt"
    path.write_text("\n".join(lines()), "utf-8")
    word2vec.main([str(path), "--steps", "300", "--near", "Caféa", "teab"])
    _, first, second = capsys.readouterr().out.splitlines()
    assert set(first.replace(":", "").split()) < set(TOPICS[0])
    assert set(second.replace(":", "").split()) < set(TOPICS[1])


def test_a_file_saved_on_windows_reads_the_same(tmp_path):
    plain, saved = tmp_path / "plain.txt", tmp_path / "saved.txt"
    plain.write_bytes("\n".join(lines()).encode())
    saved.write_bytes("\r\n\r\n".join(lines()).encode("utf-8-sig"))
    np.testing.assert_equal(word2vec.read(saved), word2vec.read(plain))


def test_there_is_a_text_at_hand():
    vocabulary, text = word2vec.read(None)
    assert vocabulary[0] == "the" and len(text) > 10_000


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        (None, [], "No such file"),
        (b"", [], "needs over 16 words"),
        ("café".encode("utf-16"), [], "utf-8"),
        (" ".join(lines()).encode(), ["--near", "cocoa"], "too rare in the text: cocoa"),
    ],
    ids=["absent", "empty", "utf-16", "unknown word"],
)
def test_bad_input_gets_its_cause(tmp_path, content, options, cause):
    path = tmp_path / "text.txt"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(SystemExit, match=cause):
        word2vec.main([str(path), *options])
