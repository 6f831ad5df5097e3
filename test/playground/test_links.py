"""People keep links. A row of links.tsv may be added, but never changed."""

import csv
from pathlib import Path
from xml.etree import ElementTree

import pytest
from driver import VIEWS, Playground

LINKS = list(csv.DictReader(Path(__file__).with_name("links.tsv").read_text().splitlines(), delimiter="\t"))
HOSTILE = "</title></svg></script><img src=x onerror=alert(1)> & \"'$script 100% +é"


def test_kept_links_give_what_they_gave(playground: Playground) -> None:
    for link in LINKS:
        playground.open(link["address"])
        assert playground.page.locator("#notice:visible, #mistake").count() == 0, link
        assert (playground.text("#facts dd"), playground.cells()) == (link["result"], int(link["cells"])), link


def test_a_copied_link_reproduces_the_page(playground: Playground) -> None:
    playground.open("#?view=mma")
    playground.fill("tile", "(32, 16):(16, 1)")
    playground.page.fill("#title", "A & B = 50%+ #1")
    playground.page.click("text=The TiledMMA")
    playground.wait()
    playground.point_at(playground.labels().index("T9 V0"))
    playground.page.mouse.down()
    playground.page.mouse.up()
    playground.wait()
    playground.page.click("#share")
    playground.page.wait_for_selector("#share:text('Copied')")
    link = playground.page.evaluate("navigator.clipboard.readText()")
    assert link == playground.page.url
    before, lit = playground.text("#answer"), playground.lit()
    assert len(lit) == 16 and all(label.startswith("T9 ") for label in lit)
    assert "What thread 9 holds" in before and "cells stay lit" in before

    playground.open(link[link.index("#") :])
    assert (playground.text("#answer"), playground.lit()) == (before, lit)
    assert playground.page.input_value("#title") == "A & B = 50%+ #1"


def test_typing_writes_the_simplest_address_and_back_loses_nothing(playground: Playground) -> None:
    playground.open()
    playground.fill("expression", "complement(4:2,24)")
    playground.follow("Divide")
    playground.follow("Calculator")
    assert playground.page.url.endswith("index.html#complement(4:2,24)")
    playground.fill("expression", "complement(4:2,48)")
    playground.follow("Blocks, interleaved")
    playground.page.go_back()
    playground.page.wait_for_selector("#facts dd:text-is('(2,6):(1,8)')")


@pytest.mark.parametrize("view", VIEWS)
def test_text_from_a_link_stays_text(playground: Playground, view: str) -> None:
    playground.open()
    fields = next(iter(VIEWS[view]["examples"].values()))
    address = "(state) => addressOf(state)"
    playground.open(playground.page.evaluate(address, {"view": view, **fields, "title": HOSTILE}))
    assert "<img" in playground.headings()
    assert playground.page.title().startswith(HOSTILE)
    assert ElementTree.fromstring(playground.saved_svg()).findtext("{*}title") == HOSTILE
    assert playground.page.locator("img").count() == 0

    everywhere = {field["key"]: HOSTILE for field in VIEWS[view]["fields"]}
    playground.open(playground.page.evaluate(address, {"view": view, **everywhere, "pin": HOSTILE, "figure": HOSTILE}))
    assert playground.text("#mistake") != ""
    assert playground.page.locator("img").count() == 0


@pytest.mark.parametrize(
    ("address", "where", "sentence"),
    [
        ("#?view=<b>x</b>", "#notice", 'asks for the view "<b>x</b>"'),
        ("#?view=constructor", "#notice", 'asks for the view "constructor"'),
        ("#?view=banks&acess=32:2&bits=32", "#notice", 'no field "acess"'),
        ("#?view=divide&layout=8:1&operation=halve&tiler=2", "#mistake", "one of logical_divide, zipped_divide"),
        ("#size(4:1)%", "#mistake", "column 10: expected the end, but found `%`"),
        ("#size(%E2%88)", "#mistake", "column 6: the character U+FFFD"),
    ],
)
def test_a_broken_link_says_what_is_wrong(playground: Playground, address: str, where: str, sentence: str) -> None:
    playground.open(address)
    assert sentence in playground.text(where)
