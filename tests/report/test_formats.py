from stm.output import read_csv
from stm.report.formats import Cell, ReportTable


def test_users_text_stays_text_in_every_form(tmp_path):
    rows = [[Cell("=a_b|<i>\n50% \\x"), Cell("−0.1", "(−0.2, 0.0)", best=True)]]
    csv, markdown, latex = ReportTable("t", "A & B", ["Name", "Gap"], rows).write(
        tmp_path, "", "paper"
    )
    assert "'=a_b" in csv.read_text(encoding="utf-8")
    assert read_csv(csv).iloc[0].tolist() == ["=a_b|<i>\n50% \\x", "−0.1 (−0.2, 0.0)", "paper"]
    assert r"| =a\_b\|\<i\> 50% \\x | **−0.1 (−0.2, 0.0)** |" in markdown.read_text("utf-8")
    source = latex.read_text(encoding="utf-8")
    assert r"=a\_b\textbar{}\textless{}i\textgreater{} 50\% \textbackslash{}x &" in source
    assert r"\caption{A \& B}" in source
    assert source.isascii()
