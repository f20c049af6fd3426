import pytest

from egocue import EgocueError, Settings


def test_the_home_s_file_is_read(home, open_assistant):
    home.mkdir()
    (home / "settings.toml").write_text('timezone = "Asia/Tokyo"\r\n[policy]\r\nmin_score = 0.7', encoding="utf-8-sig")
    assistant = open_assistant()
    assert (str(assistant.zone), assistant.settings.policy.min_score) == ("Asia/Tokyo", 0.7)


def test_a_camera_s_number_needs_no_quotes():
    assert Settings(console={"source": 0}).console.source == "0"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[policy]\nmin_scor = 1", "policy.min_scor: no such setting"),
        ("[perception]\nframes_per_second = 0", "frames_per_second: Input should be greater than 0"),
        ('timezone = "Mars/Olympus"', "is not a time zone"),
        ('[console]\nnames = "pi.local"', "console.names: give a list"),
        ("timezone = ", "not valid TOML"),
    ],
)
def test_a_bad_setting_is_named(tmp_path, text, cause):
    (tmp_path / "s.toml").write_text(text)
    with pytest.raises(EgocueError, match=cause):
        Settings.load(tmp_path / "s.toml")
