import pytest

from ascendkit.scaffold import samples
from tools.sample_pages import FOLDER, PRACTICE_PAGES, pages


def test_the_pages_list_every_file():
    written = {path: path.read_text("utf-8") for path in FOLDER.iterdir()}
    assert written == pages(), "run `python -m tools.sample_pages`"


@pytest.mark.parametrize("sample", samples())
def test_a_practice_page_leads_to_the_source_and_says_how_to_copy_it(sample):
    page = (
        FOLDER.parent / "operator_practice" / f"{PRACTICE_PAGES.get(sample, sample)}.md"
    ).read_text("utf-8")
    assert f"(../source/{sample}.md)" in page
    assert f"ascendkit new {sample} DIR" in page
