"""Pictures are read back from their SVG and held to the layouts that they show."""

import itertools
import re
import resource
import xml.etree.ElementTree as ElementTree
from dataclasses import dataclass

import pytest

import tilework as tw

SVG = "{http://www.w3.org/2000/svg}"
MARKUP = "</text><script>&amp; \\end{document} 100% $x^2_1$ #~"


@dataclass
class Cell:
    lines: list[str]
    fill: str
    groups: set[str]


def cells(picture):
    """Panel after panel, row after row."""
    found = []
    for group in ElementTree.fromstring(picture.to_svg()).iter(SVG + "g"):
        lines = [text.text for text in group.iter(SVG + "text")]
        groups = {name for name in group.get("class").split() if name.startswith("g")}
        found.append(Cell(lines, group.find(SVG + "rect").get("fill"), groups))
    return found


def by_rows(layout):
    rows, columns = tw.product_each(layout.shape)
    return [layout(row, column) for row in range(rows) for column in range(columns)]


@pytest.mark.parametrize("text", ["((2,2),(3,4)):((1,6),(2,12))", "(3,4):(0,-7)", "(2,3):(1@1,2@0)"])
def test_a_layout_shows_its_values_in_every_form(text):
    layout = tw.Layout(text)
    expected = [str(value).replace(" ", "") for value in by_rows(layout)]
    picture = tw.draw(layout)
    assert [cell.lines[0] for cell in cells(picture)] == expected
    assert re.findall(r"^\\Text.*{(.*)}$", picture.to_tikz(), re.M)[: len(expected)] == expected
    assert " ".join(re.findall(r"\|(.*)\|", picture.to_table())).replace("|", "").split() == expected


def test_further_modes_get_panels_and_nesting_shows():
    layout = tw.Layout("(2,(2,2),3):(1,(2,100),10)")
    picture = tw.draw(layout)
    order = itertools.product(range(3), range(2), range(4))
    assert [int(cell.lines[0]) for cell in cells(picture)] == [layout(i, j, k) for k, i, j in order]
    assert "(_,_,2)" in picture.to_table()
    assert re.search(r"\(0,0\) +\(1,0\) +\(0,1\) +\(1,1\)", picture.to_table())
    assert re.search(r"\| +0 +2 \| +100 +102 \|", picture.to_table())


@pytest.mark.parametrize("bits", [4, 16, 32, 128])
def test_banks(bits):
    layout = tw.Layout("Sw<3,2,3> o (8,32):(32,1)")
    drawn = cells(tw.bank_picture(layout, bits))
    banks = [offset * bits // 32 % 32 for offset in by_rows(layout)]
    assert [cell.lines for cell in drawn] == [[str(o), f"b{b}"] for o, b in zip(by_rows(layout), banks, strict=True)]
    assert len({(cell.fill, bank // 4) for cell, bank in zip(drawn, banks, strict=True)}) == 8
    assert len({cell.fill for cell in drawn}) == 8


def test_a_swizzle_alone_shows_one_period():
    swizzle = tw.Swizzle(2, 3, 3)
    assert [int(cell.lines[0]) for cell in cells(tw.draw(swizzle))] == [swizzle(i) for i in range(256)]


def test_a_thread_value_map_lights_all_of_a_threads_values():
    thread_values = tw.Layout("((2,4,2),(2,2)):((8,1,0),(4,16))")
    picture = tw.thread_value_picture(thread_values, (4, 8))
    drawn = cells(picture)
    for thread, value in itertools.product(range(8), range(4)):
        row, column = tw.idx2crd(thread_values(thread, value), (4, 8))
        assert drawn[8 * row + column].lines == [f"T{thread}", f"V{value}"]
        assert drawn[8 * row + column].groups == {f"g{thread}", f"g{thread + 8}"}
        assert f":has(.h{thread}:hover) .cell.g{thread}{{" in picture.to_svg()


def test_every_atom_shows_its_layouts():
    for atom in tw.atoms():
        if "64xNxK" in atom.name:  # no thread holds its operands in shared memory
            continue
        expected = []
        for name in ["B", "A", "C"] if "B" in atom.operands else atom.operands:
            held = atom[name].holders()
            rows = zip(*held, strict=True) if name == "B" else held
            expected += [[f"T{element[0][0]}", f"V{element[0][1]}"] for row in rows for element in row]
        assert [cell.lines for cell in cells(tw.draw(atom))] == expected, atom


def test_a_divide_keeps_each_elements_colour_and_leaves_the_overhang_white():
    drawn = cells(tw.draw("zipped_divide((5,7):(7,1), <3,2>)"))
    before, after = drawn[:35], drawn[35:]
    assert [int(cell.lines[0]) for cell in after] == by_rows(tw.zipped_divide("(5,7):(7,1)", (3, 2)))
    for row, column in itertools.product(range(6), range(8)):
        tile = row // 3 + 2 * (column // 2)
        moved = after[8 * (row % 3 + 3 * (column % 2)) + tile]
        if row < 5 and column < 7:
            assert moved == before[7 * row + column]
            assert moved.groups == {f"g{tile}"}
        else:
            assert moved.fill == "#FFFFFF"


@pytest.mark.parametrize(
    ("expression", "before"),
    [
        ("(6,2):(8,2) o (2,3):(3,1)", 12),
        ("composition((4,6):(1,4), 3:5)", 24),
        ("composition(((2,3),4):((1,2),6), <_,2:2>)", 24),
        ("logical_divide(24:1, 4:2)", 24),
        ("tiled_divide((4,6):(6,1), <2:2,3>)", 24),
        ("flat_divide(Sw<1,0,2> o (4,(2,4)):(8,(1,2)), <2,<2,2>>)", 32),
    ],
)
def test_what_a_step_takes_is_coloured_alike_on_both_sides(expression, before):
    drawn = cells(tw.draw(expression))
    result = tw.evaluate(expression)
    taken = {int(cell.lines[0]): cell.groups for cell in drawn[:before] if cell.groups}
    assert taken == {int(cell.lines[0]): cell.groups for cell in drawn[before:]}
    assert set(taken) == {result(i) for i in range(tw.size(result))}
    assert len(cells(tw.draw(f"layout({expression})"))) == tw.size(result)


def test_a_gemm_in_plain_tiles():
    table = tw.gemm_picture((200, 256, 64), (128, 128, 8), (64, 32), (8, 8)).to_table()
    assert re.search(r"128-199 \| +A \| +#1 +#3 \|", table)
    assert re.search(r"64-127 \| +A \| +W1 +W3 +W5 +W7 \|", table)
    assert re.search(r"56-63 \| +A \| +T7 +T15 +T23 +T31 \|", table)


def test_an_access_shows_its_words_in_their_banks():
    access = tw.Layout("((8,4),(8,2)):((64,8),(1,32))")
    picture = tw.access_picture(access, 16, 8)
    drawn = cells(picture)
    for thread, turn in itertools.product(range(32), range(2)):
        assert drawn[access(thread, 8 * turn) // 8].lines == [f"T{thread}", f"#{turn}"]
    assert "bank conflicts: 56" in picture.to_table()


@pytest.mark.parametrize(
    "make",
    [
        lambda: tw.draw("((2,2,2),(3,2)):((1,6,480000),(2,-12))", "Long " * 40 + "x" * 200 + "\n語" * 2),
        lambda: tw.draw("(1,1,(2,2,2),2):(1,1,(1,2,3),4)"),
        lambda: tw.draw("SM61_DP4A"),
        lambda: tw.draw("SM75_U16x2_LDSM_T"),
        lambda: tw.draw("zipped_divide(((2,2),(2,2)):((1000,2000),(4000,8000)), <2,2>)"),
        lambda: tw.gemm_picture((1536, 1536, 64), (128, 128, 8), (64, 32), (8, 8)),
        lambda: tw.access_picture("32:1000000", 32),
    ],
)
def test_no_text_is_clipped_or_overlaps(make):
    svg = ElementTree.fromstring(make().to_svg())
    boxes = []
    for text in svg.iter(SVG + "text"):
        size = int(text.get("font-size", svg.get("font-size")))
        width = 0.61 * size * len(text.text or "")
        left = int(text.get("x")) - width * {"start": 0, "middle": 0.5, "end": 1}[text.get("text-anchor", "middle")]
        boxes.append((left, left + width, int(text.get("y")) - 0.93 * size, int(text.get("y")) + 0.24 * size))
    assert all(a >= 0 and b <= int(svg.get("width")) and c >= 0 and d <= int(svg.get("height")) for a, b, c, d in boxes)
    for p, q in itertools.combinations(boxes, 2):
        assert p[1] <= q[0] or q[1] <= p[0] or p[3] <= q[2] or q[3] <= p[2]


def test_a_title_stays_text():
    picture = tw.draw("2:1", MARKUP + "\x1b")
    svg = ElementTree.fromstring(picture.to_svg())
    assert svg.find(SVG + "title").text == MARKUP + "?"
    assert svg.find(f".//{SVG}script") is None
    title = re.search(r"\\Title (.*)}\n", picture.to_tikz().partition(r"\begin{document}")[2])[1]
    assert not set(re.sub(r"{\\char\d+}|\\ ", "", title)) & set("\\{}$&#^_%~")
    assert re.sub(r"{\\char(\d+)}", lambda code: chr(int(code[1])), title.replace("\\ ", " ")) == MARKUP + "?"
    assert "\x1b" not in picture.to_table()


@pytest.mark.parametrize(
    ("cause", "make"),
    [
        ("at most 32768 cells, and this needs 65536; slice", lambda: tw.draw("(256,256):(1,256)")),
        ("at most 512 columns.*slice", lambda: tw.draw(f"{2**62}:1")),
        ("at most 64 panels.*slice", lambda: tw.draw(tw.Layout((1, 1, 65)))),
        ("at most 512 rows.*slice", lambda: tw.draw("Sw<3,30,3>")),
        ("values of all threads.*slice", lambda: tw.thread_value_picture(f"({2**40},1):(0,0)", (1, 1))),
        ("at most 512 rows.*slice", lambda: tw.gemm_picture((2**40, 8, 8), (8, 8, 8), (8, 4), (1, 1))),
        ("no element", lambda: tw.draw("(0,4):(1,1)")),
        ("is not a layout", lambda: tw.draw("(4,6)")),
        ("the nearest are", lambda: tw.draw("SM80_16x8x16")),
        ("thread 3 has the index 6, which is not in the tile", lambda: tw.thread_value_picture("(4,2):(2,1)", (2, 3))),
        (r"two modes \(thread, value\)", lambda: tw.thread_value_picture("4:1", (2, 2))),
        ("not 24", lambda: tw.bank_picture("4:1", 24)),
        ("neither composition nor a divide", lambda: tw.step_picture("coalesce", "4:1", 2)),
        ("a warp has 32 threads", lambda: tw.gemm_picture((8, 8, 8), (8, 8, 8), (8, 8), (1, 1))),
    ],
)
def test_refusals(cause, make):
    with pytest.raises(ValueError, match=cause):
        make()


def test_hoppers_largest_accumulator_fits():
    thread_values = "((4,8,4),(2,2,32)):((128,1,16),(64,8,512))"
    assert tw.thread_value_picture(thread_values, (64, 256)).to_svg().count("class='cell") == 64 * 256


def test_a_failed_write_keeps_the_old_file(tmp_path):
    file, link = tmp_path / "old.svg", tmp_path / "link.svg"
    file.write_text("old")
    file.chmod(0o640)
    link.symlink_to(file)
    picture = tw.draw("(8,8):(1,8)")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        with pytest.raises(OSError, match=r"could not write .*too large"):
            picture.save(link)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (file.read_text(), sorted(tmp_path.iterdir())) == ("old", [link, file])
    picture.save(link)
    assert (file.read_text(), file.stat().st_mode & 0o777, link.is_symlink()) == (picture.to_svg(), 0o640, True)


def test_a_notebook_gets_a_page_or_an_image(monkeypatch):
    picture = tw.draw("4:1")
    monkeypatch.setenv("TILEWORK_STATIC_PICTURES", "")
    assert picture.to_svg() in picture._repr_mimebundle_()["text/html"]
    monkeypatch.setenv("TILEWORK_STATIC_PICTURES", "1")
    assert picture._repr_mimebundle_() == {"image/svg+xml": picture.to_svg(), "text/plain": str(picture)}
