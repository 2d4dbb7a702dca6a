from tools.figures import first_profile
from tools.figures.svg import ASSETS


def test_the_pictures_are_of_the_runs_on_the_page():
    for name, drawing in first_profile.drawings().items():
        assert (ASSETS / name).read_text("utf-8") == drawing, (
            "python -m tools.figures first_profile"
        )
