import pytest

from fuzzyrepro_book.build import BuildError
from fuzzyrepro_book.build.toc import contents, read_toc


def test_any_spelling_of_yaml_is_read_and_an_unlisted_notebook_comes_last(tmp_path):
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes/d.md").touch()
    chapters = "[{file: 'a #1.md', sections: [{file: notebooks/b}, {glob: notes/*}]}]"
    (tmp_path / "_toc.yml").write_text(f"parts: [{{chapters: {chapters}}}]\nroot: index # front")
    pages = contents(read_toc(tmp_path, ["c", "b"]), tmp_path)
    assert pages == ["index", "a #1", "notebooks/b", "notes/d", "notebooks/c"]


@pytest.mark.parametrize("text", ["", "root: [", "- a"])
def test_a_faulty_file_is_named(tmp_path, text):
    (tmp_path / "_toc.yml").write_text(text)
    with pytest.raises(BuildError, match=r"_toc\.yml"):
        read_toc(tmp_path, [])
