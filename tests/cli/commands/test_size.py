import shlex


def test_size_ends_with_the_command_to_run(fixtron):
    out = fixtron("size", "textbook").out
    assert "Q3.0 (3 bits, -4 to 3)" in out and "117" in out
    assert out.endswith("fixtron verilog textbook --input-format Q4.0 --weight-format Q3.0 --out bundle\n")


def test_the_printed_command_leaves_out_test_rows_which_verilog_does_not_take(fixtron):
    assert "--test" not in fixtron("size", "textbook", "--test", "textbook", "--json").json["command"]


def test_the_printed_command_repeats_the_options_and_reproduces_the_run(fixtron, tmp_path):
    data = tmp_path / "it's $x$; =1+1.csv"
    data.write_text("a b,3,3\na b,4,3\nc,1,1\n")
    options = ["--label-column", 1, "--positive", "a b", "--no-header", "--init", "-1,0.5,2", "--pocket"]
    words = shlex.split(fixtron("size", data, *options, "--json").json["command"])
    assert words[:3] == ["fixtron", "verilog", str(data)] and words[-2] == "--out"
    sized, unbounded = (fixtron("train", *each, "--json").json for each in (words[2:-2], [data, *options]))
    for key in ("weights", "bias", "updates", "overflows", "classes"):
        assert sized[key] == unbounded[key]


def test_bad_input_gets_one_line(fixtron):
    status, out, err = fixtron("size", "textbook", "--tolerance", 5)
    assert (status, out, err.count("\n")) == (2, "", 1) and "--tolerance" in err
