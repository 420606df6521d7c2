import math

import openpyxl
import pytest

from tgait.io.labels import find_labels, read_labels

CLEAN = "file,label,subject,start,end\na/1.bvh,NA,007,0.5,2\nb.bvh,müde,None,,\n"
CLIPS = [["a/1.bvh", "NA", "007", 0.5, 2.0], ["b.bvh", "müde", "None", -1, -1]]


@pytest.fixture
def read(tmp_path):
    def read(text, columns=None):
        (tmp_path / "labels.csv").write_bytes(text.encode())
        return read_labels(tmp_path / "labels.csv", columns)

    return read


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        (CLEAN, [2, 3]),
        ("\ufeff" + CLEAN.replace("\n", "\r\n"), [2, 3]),
        (CLEAN.replace(",", ";").replace("0.5", "0,5"), [2, 3]),
        (CLEAN.replace(",", "\t"), [2, 3]),
        (CLEAN.replace(",", " , ").replace("/", "\\"), [2, 3]),
        ("sep=|\n" + CLEAN.replace(",", "|"), [3, 4]),
        ("Study 2; labels, final\n\n" + CLEAN.replace("\nb", "\n,,,,\n\nb") + ",,,,\n", [4, 7]),
        (CLEAN.replace("ü", "u\u0308"), [2, 3]),
        ("File Name,EMOTION,Participant ID,Start (s),stop" + CLEAN[28:], [2, 3]),
        (CLEAN + "./b.bvh,müde,None,0,\n", [2, 3]),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(read, text, rows):
    clips = read(text)
    assert list(clips) == ["file", "label", "subject", "start", "end", "row"]
    assert clips.pop("row").tolist() == rows
    assert clips.fillna(-1).to_numpy().tolist() == CLIPS


def test_a_workbook_gives_its_cells_as_they_are_shown(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes on the study"])
    sheet = book.create_sheet("data")
    for row in [[], [None, "file", "label", "subject", "end"], [None, "a.c3d", 1.0, 7, 1.5]]:
        sheet.append(row)
    sheet["D3"].number_format = "000"
    book.save(tmp_path / "Labels.XLSX")
    (clip,) = read_labels(find_labels(tmp_path)).itertuples()
    assert (clip.label, clip.subject, clip.end, clip.row) == ("1", "007", 1.5, 3)
    assert math.isnan(clip.start)

    book.copy_worksheet(sheet)
    book.save(tmp_path / "Labels.XLSX")
    with pytest.raises(ValueError, match="sheets 'data', 'data Copy' each hold a table"):
        read_labels(tmp_path / "Labels.XLSX")


def test_the_users_names_for_columns_come_before_ours(read):
    clips = read("Aufnahme,label,Stimmung\na,x,froh\n", {"file": "aufnahme", "label": "Stimmung"})
    assert clips.to_dict("records") == [{"file": "a", "label": "froh", "row": 2}]


def test_spellings_of_one_label_are_one_class(read, caplog):
    clips = read("file,label\na,Left  Limp\nb,left limp\nc,left limp\nd,leftlimp.\n")
    assert set(clips["label"]) == {"left limp"}
    assert "'Left Limp' as 'left limp'" in caplog.text


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "the table is empty"),
        ("file,label\n", "no rows below its header"),
        ("file,colour\na,red\n", "no label column among 'file', 'colour'"),
        ("file,mood,class\na,x,y\n", "the label could be 'mood' or 'class'"),
        ("file,label\na,x\n\nb, \n", "row 4: the label is blank"),
        ("file,label\na,#N/A\n", "row 2: the label is a spreadsheet error"),
        ("file,label,subject\na,x,1\nb,x,\n", "row 3: the subject is blank"),
        ("file,label\na,calm,slow\n", "row 2: more cells than the header"),
        ('file,label\na,"calm\nb,sad\n', "never closed"),
        ("file,label,start,end\na,x,2,2\n", "row 2: the end is not after the start"),
        ("file,label,start\na,x,-1\n", "row 2: times must be seconds"),
        ("file,label,start\na,x,0:05\n", "row 2, column 'start': '0:05' is not a plain number"),
        ('file,label,end\na,x,"1,234"\n', "decimal or a thousands comma"),
        ("file;label;start;end\na;x;0,5;1.234\n", "a comma where other numbers have a point"),
        ("file,label,start_frame\na,x,30\n", "'start_frame' is not in seconds"),
        ("file,label\na,x\nb,x\na,y\n", "rows 2 and 4 give 'a' the labels 'x' and 'y'"),
        ("file,label,subject\na,x,1\na,x,2\n", "the subjects '1' and '2'"),
    ],
)
def test_a_fault_gets_one_line_with_the_file_and_the_cause(read, text, cause):
    with pytest.raises(ValueError, match=rf"\A.*labels\.csv: .*{cause}.*\Z"):
        read(text)


def test_another_encoding_is_named_as_the_cause(tmp_path):
    (tmp_path / "labels.csv").write_bytes(CLEAN.encode("cp1252"))
    with pytest.raises(ValueError, match="not UTF-8"):
        read_labels(tmp_path / "labels.csv")


def test_a_folder_needs_exactly_one_table(tmp_path):
    with pytest.raises(ValueError, match=r"no labels\.csv"):
        find_labels(tmp_path)
    (tmp_path / "labels.csv").touch()
    (tmp_path / "labels.xlsx").touch()
    with pytest.raises(ValueError, match="keep one"):
        find_labels(tmp_path)
