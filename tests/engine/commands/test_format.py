def test_standard_input_becomes_a_report_and_doubts_go_to_standard_error(earmark):
    done = earmark("format", stdin="plan colon give ms ten milligrams q d period")
    assert done.stdout == "PLAN: Give MS 10 mg daily.\n"
    assert 'Check "MS" on line 1' in done.stderr


def test_the_house_style_is_kept_in_the_workspace(earmark, tmp_path):
    (tmp_path / "ours.toml").write_text('[phrases]\nbid = "BID"\n', encoding="utf-16")
    (tmp_path / "said.txt").write_text("give it b i d period")
    assert earmark("style", "--set", tmp_path / "ours.toml").returncode == 0
    assert earmark("format", tmp_path / "said.txt").stdout == "Give it BID.\n"


def test_a_missing_file_is_one_line(earmark, tmp_path):
    done = earmark("format", tmp_path / "nothing.txt")
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
