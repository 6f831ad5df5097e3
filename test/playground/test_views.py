"""Each view, as a user meets it."""

from xml.etree import ElementTree

import pytest
from driver import PAGE, VIEWS, Playground

REFUSED_ON_PURPOSE = {
    "A composition that has no answer": "composition((4,6,8):(2,3,5), 6:3): ",
    "The wrong ldmatrix for this tile": "these fit: SM75_U16x2_LDSM_T, SM75_U16x4_LDSM_T, SM75_U16x8_LDSM_T, Default",
    "A stride that TMA cannot take": "mode 0 has a stride of 8186 bytes",
}


def test_the_page_is_small() -> None:
    assert PAGE.stat().st_size < 3_000_000


@pytest.mark.parametrize("view", VIEWS)
def test_each_example_is_answered_and_each_of_its_pictures_drawn(playground: Playground, view: str) -> None:
    playground.open("#?view=" + view)
    assert ElementTree.fromstring(playground.saved_svg()).tag.endswith("svg")
    for name in VIEWS[view]["examples"]:
        playground.follow(name)
        if name in REFUSED_ON_PURPOSE:
            assert REFUSED_ON_PURPOSE[name] in playground.text("#mistake")
            continue
        assert playground.page.locator("#mistake").count() == 0, name
        assert "int main()" in playground.text("#program"), name
        assert playground.cells() > 0, name
        for caption in playground.page.locator("#captions button").all()[1:]:
            caption.click()
            playground.wait()
            assert playground.cells() > 0, (name, caption.text_content())


def test_a_copy_that_is_too_wide_is_told_which_fit(playground: Playground) -> None:
    mma = "#?view=mma&atom=SM80_16x8x16_F32F16F16F32_TN&atoms=(2,2,1)&operand=B&tile=(32,16):(16,1)"
    playground.open(mma + "&copy=SM75_U32x4_LDSM_N")
    assert "gives each 4 of B; a larger permutation gives more, and these fit: SM75_" in playground.text("#mistake")


def test_the_answer_follows_the_typing(playground: Playground) -> None:
    playground.open("#8:1")
    playground.fill("expression", "")
    playground.page.keyboard.type("logical_divide(24:1, 4:2")
    playground.wait()
    assert playground.text("#mistake").startswith("column 25: expected `,` or `)`, but found the end")
    playground.page.keyboard.type(")")
    playground.wait()
    assert playground.facts()["Result"] == "(4,(2,3)):(2,(1,8))"
    assert "the tiles start at complement(4:2, 24) = (2,3):(1,8)" in playground.text("#steps")
    assert (playground.cells(), playground.page.locator("#mistake").count()) == (48, 0)

    playground.fill("expression", "a = 4:1;\u00a0\n(8,4):(\u22121,8)")
    assert playground.text("#mistake mark") == "\u2212"
    assert playground.page.is_disabled("#save")  # the picture is that of the last answer


def test_pointing_lights_a_tile_on_both_sides(playground: Playground) -> None:
    playground.open("#?view=divide&layout=(4,6):(6,1)&operation=zipped_divide&tiler=(2,3)")
    playground.point_at(3)
    assert playground.text("#pointed").startswith("Row 0, column 3")
    assert sorted(map(int, playground.lit())) == sorted([3, 4, 5, 9, 10, 11] * 2)


def test_every_atom_is_listed_and_drawn(playground: Playground) -> None:
    playground.open("#?view=atom")
    names = playground.page.locator("#atoms option").all_text_contents()
    assert len(names) > 100
    drawn = "(names) => Promise.all(names.map(async (atom) => 'drawing' in await engine.ask({view: 'atom', atom})))"
    assert playground.page.evaluate(drawn, names) == [True] * len(names)
    playground.page.fill("#filter", "BF16 16x8x8")
    playground.page.select_option("#atoms", index=0)
    playground.wait()
    assert playground.facts()["Instruction"] == "mma.sync.aligned.m16n8k8.row.col.f32.bf16.bf16.f32"


def test_a_conflict_is_explained_and_each_cure_has_none(playground: Playground) -> None:
    playground.open("#?view=banks&access=(32,8):(64,1)&vector=8&tile=(32,64):(64,1)&bits=16")
    facts = playground.facts()
    assert "T0, T1, T2, T3, T4, T5, T6, T7 want 8 different words of banks 0 to 3" in facts["Why"]
    assert facts["None with a swizzle"] == "Sw<3,3,3> o 0 o (32,64):(64,1)"
    assert facts["None with padding"] == "(32,64):(72,1)"
    for caption, count in ("With a swizzle", 0), ("With padding", 0), ("As given", 28):
        playground.page.click(f"#captions :text('{caption}')")
        playground.wait()
        assert f"bank conflicts: {count}" in playground.headings()


def test_tma_puts_each_piece_where_its_swizzle_says(playground: Playground) -> None:
    shared = "tile_to_shape(Sw<3,3,3> o (8,64):(64,1), (16,128))"
    playground.open(f"#?view=tma&global=(512,256):(256,1)&shared={shared}&element=half_t")
    facts = playground.facts()
    assert facts["Result"] == "2 boxes of (16,64)"
    assert facts["Tensor map"] == "globalDim {256, 512}, globalStrides {512}, boxDim {64, 16}"
    places = [2048 * (j // 8) + 128 * i + 16 * (j % 8 ^ i % 8) for i in range(16) for j in range(16)]
    cells = playground.labels()
    assert list(map(int, cells[:256])) == places
    assert [cells[256 + place // 16] for place in places] == [f"({i},{8 * j})" for i in range(16) for j in range(16)]
    for cell, box in (7, "box 0"), (8, "box 1"):
        playground.point_at(cell)
        assert box in playground.text("#pointed")


def test_tma_refuses_a_tile_that_no_kernel_could_have(playground: Playground) -> None:
    causes = {
        "(32,32):(-32,1)": "negative stride",
        "(32,32):(0,1)": "each at an offset of its own",
        "(1024,64):(64,1)": "larger than the 228 KB",
        "Sw<1,2,3> o 4 o (8,8):(8,1)": "must start at the offset 0",
        "Sw<3,3,3> o (8,32):(32,1)": "the hardware cannot undo Sw<3,3,3>",
    }
    playground.open("#8:1")
    question = {"view": "tma", "global": "(1024,96):(96,1)", "element": "float"}
    for cause, reply in zip(causes.values(), playground.ask([{**question, "shared": x} for x in causes]), strict=True):
        assert reply["error"]["field"] == "shared" and cause in reply["error"]["sentence"]


def test_a_refusal_stands_at_its_field(playground: Playground) -> None:
    playground.open("#?view=mma")
    for field, text, sentence in [
        ("thread", "32", "thread 32 is not one of the tiling's 32 threads"),
        ("permutation", "<24,_,_>", "24 is no multiple of the 16 elements"),
        ("tile", "(8,8):(8,1)", "smaller than the 16x16"),
        ("element", "fp16", "the width of the type `fp16` is unknown"),
        ("tile", "", "this is needed"),
        ("copy", "SM61_DP4A", "SM61_DP4A multiplies"),
    ]:
        before = playground.page.input_value(f"#field-{field}")
        playground.fill(field, text)
        assert playground.page.get_attribute("[aria-invalid]", "name") == field
        assert sentence in playground.text("#mistake")
        playground.fill(field, before)


def test_what_is_too_large_gets_a_sentence(playground: Playground) -> None:
    playground.open("#(4096,4096):(1,4096)")
    assert playground.facts()["Size"] == "16777216"
    assert "a picture has at most 512 rows" in playground.text("#undrawn")
    assert playground.page.is_hidden("#frame") and playground.page.is_disabled("#save")
    playground.fill("expression", "(256,128):(1,256)")
    playground.page.eval_on_selector("#frame", "(frame) => frame.scrollTo(1e6, 1e6)")
    playground.point_at(32767)
    assert playground.text("#pointed").startswith("Row 255, column 127 · 32767")
    playground.page.click("#fit")
    assert playground.page.eval_on_selector("#frame", "(frame) => frame.scrollHeight - frame.clientHeight") == 0
    playground.fill("expression", "(" * 3000)
    assert "nested deeper than 64 levels" in playground.text("#mistake")
    playground.fill("expression", "1," * 20000)
    assert "longer than 16384 bytes" in playground.text("#mistake")


def test_endless_work_is_stopped_and_the_page_goes_on(playground: Playground) -> None:
    playground.open("#8:1")
    wide = "(" + ",".join(["2"] * 16 + ["1"] * 400) + ")"
    endless = f"a=make_layout(make_layout({wide}));" + "b=bank_conflicts(a,8,1);" * 600
    playground.page.fill("#field-expression", endless)
    playground.fill("expression", "size(6:1)")
    assert playground.facts()["Result"] == "6"
    playground.page.evaluate("Engine.patienceSeconds = 1")
    playground.fill("expression", endless)
    assert "and was stopped" in playground.text("#mistake")
    playground.page.evaluate("Engine.patienceSeconds = 60")
    playground.fill("expression", "size(7:1)")
    assert playground.facts()["Result"] == "7"


def test_it_works_by_keyboard(playground: Playground) -> None:
    playground.open("#?view=atom&atom=SM75_U32x1_LDSM_N")
    keyboard = playground.page.keyboard
    reached = []
    while "frame" not in reached:
        keyboard.press("Tab")
        reached.append(playground.page.evaluate("document.activeElement.id"))
        assert len(reached) < 40
    assert {"share", "field-atom", "atoms", "title", "save"} <= set(reached)
    for key in ["ArrowDown", "ArrowDown", *["ArrowRight"] * 10, "Enter"]:
        keyboard.press(key)
    assert playground.text("#pointed").startswith("Row 1, column 2 · T5 V0")
    keyboard.press("Tab")
    playground.wait()
    assert playground.lit() == [f"T5 V{value}" for value in [0, 1, 2, 3, 4, 5, 6, 7, 0, 1]]
    playground.page.press("#frame", "Escape")
    playground.wait()
    assert len(playground.lit()) == 128


def test_each_view_fits_a_narrow_screen(playground: Playground) -> None:
    playground.page.set_viewport_size({"width": 360, "height": 740})
    playground.open("#8:1")
    for view in VIEWS.values():
        playground.follow(view["name"])
        assert playground.page.evaluate("document.documentElement.scrollWidth") == 360


def test_blank_cells_turn_dark_and_the_others_keep_their_colours(playground: Playground) -> None:
    playground.open("#composition((2,2):(1,2),1:0)")
    blue, white = [0x77, 0xAA, 0xDD, 255], [255] * 4
    assert playground.colours("drawing")[:2] == [blue, white]
    dark = "matchMedia('(prefers-color-scheme: dark)')"
    playground.page.evaluate(f"void (turned = new Promise((done) => ({dark}.onchange = () => done())))")
    playground.page.emulate_media(color_scheme="dark")
    playground.page.evaluate("turned")
    assert playground.colours("drawing")[:2] == [blue, [0x14, 0x19, 0x22, 255]]
