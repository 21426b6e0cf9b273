"""Lay a lecture's slides out as an editable PowerPoint deck."""

import textwrap
from copy import deepcopy
from io import BytesIO
from pathlib import Path
from typing import Any

from markdown_it.tree import SyntaxTreeNode
from matplotlib.font_manager import FontProperties
from matplotlib.mathtext import math_to_image
from pptx import Presentation
from pptx.enum.dml import MSO_THEME_COLOR
from pptx.enum.text import MSO_ANCHOR, PP_ALIGN
from pptx.util import Pt

from fuzzyrepro_book.teaching.lecture import Slide, plain_text, text_runs

# All lengths are in points, on a 16:9 slide.
WIDTH, HEIGHT, MARGIN, TOP, BOTTOM, GAP = 960, 540, 48, 104, 510, 14
TEXT_SIZE, TABLE_SIZE, CODE_SIZE, EQUATION_SIZE = 26, 24, 20, 32
TITLE_SLIDE, TITLE_AND_TEXT, TITLE_ONLY = 0, 1, 5  # layouts of python-pptx's template
CODE_FONT = "Courier New"


def write_deck(slides: list[Slide], figures: Path, path: Path) -> None:
    """Write the slides to `path`, with the PNG of each picture from `figures` embedded."""
    deck = _empty_deck()
    deck.core_properties.title = slides[0].title
    for number, slide in enumerate(slides):
        has_list = any(block.type.endswith("list") for block in slide.blocks)
        layout = TITLE_SLIDE if number == 0 else TITLE_AND_TEXT if has_list else TITLE_ONLY
        page = deck.slides.add_slide(deck.slide_layouts[layout])
        page.shapes.title.text = slide.title
        page.notes_slide.notes_text_frame.text = "\n\n".join(slide.notes)
        if number == 0:
            items = [plain_text(item) for block in slide.blocks for item in block.children]
            page.placeholders[1].text = "\n".join(items)
        else:
            _fill(page, slide, figures)
            *_, slide_number = page.slide_layout.placeholders
            numbered = deepcopy(slide_number.element)
            numbered.xpath(".//p:cNvPr")[0].set("id", "1000")  # any id that no other shape has
            page.shapes.title.element.getparent().append(numbered)
    deck.save(str(path))


def _empty_deck() -> Any:
    """Return the default template, widened and restyled in its master so that new slides match."""
    deck: Any = Presentation()
    stretch = Pt(WIDTH) / deck.slide_width
    deck.slide_width, deck.slide_height = Pt(WIDTH), Pt(HEIGHT)
    deck.core_properties.last_modified_by = deck.core_properties.comments = ""
    master = deck.slide_master
    for template in (master, *deck.slide_layouts):
        for edge in template.element.xpath(".//p:spPr/a:xfrm/*"):
            name = "x" if "x" in edge.attrib else "cx"
            edge.set(name, str(round(int(edge.get(name)) * stretch)))
    _place(master.placeholders[0], MARGIN, 24, WIDTH - 2 * MARGIN, 68)
    _place(master.placeholders[-1], WIDTH - MARGIN - 60, BOTTOM + 2, 60, 24)  # the slide number
    (title,) = master.element.xpath("p:txStyles/p:titleStyle/a:lvl1pPr")
    title.set("algn", "l")
    title.find("{*}defRPr").attrib.update({"sz": "3600", "b": "1"})
    title.find(".//{*}schemeClr").set("val", "tx2")
    (body,) = master.element.xpath("p:txStyles/p:bodyStyle/a:lvl1pPr/a:defRPr")
    body.set("sz", str(100 * TEXT_SIZE))
    (subtitle,) = deck.slide_layouts[TITLE_SLIDE].element.xpath(".//a:lvl1pPr[@algn='ctr']")
    subtitle.set("algn", "l")
    subtitle.find(".//{*}tint").set("val", "100000")
    heading, goals, *_ = deck.slide_layouts[TITLE_SLIDE].placeholders
    _place(heading, MARGIN, 130, WIDTH - 2 * MARGIN, 100)
    _place(goals, MARGIN, 250, WIDTH - 2 * MARGIN, 200)
    _shade(heading, MSO_THEME_COLOR.TEXT_2, 0.85)
    return deck


def _fill(page: Any, slide: Slide, figures: Path) -> None:
    """Stack the blocks from the top. A wide picture goes below them, any other beside them."""
    width, top = WIDTH - 2.0 * MARGIN, float(TOP)
    picture = _add_picture(page, slide.picture, figures) if slide.picture else None
    beside = picture is not None and slide.blocks and picture.width < 1.7 * picture.height
    if beside:
        width *= 0.42
    for block in slide.blocks:
        top += _BLOCKS[block.type](page, block, top, width) + GAP
    if picture is not None:
        left, top = (MARGIN + width + GAP, TOP) if beside else (MARGIN, top)
        _fit(picture, left, top, WIDTH - MARGIN - left, BOTTOM - top)


def _add_picture(page: Any, node: SyntaxTreeNode, figures: Path) -> Any:
    file = figures / f"{Path(str(node.attrs['src'])).stem}.png"
    if not file.is_file():
        raise ValueError(f"slide {page.shapes.title.text!r} shows {file.name}, which is not built")
    return _image(page, str(file), plain_text(node))


def _image(page: Any, file: str | BytesIO, description: str) -> Any:
    picture = page.shapes.add_picture(file, 0, 0)
    picture.element.xpath(".//p:cNvPr")[0].set("descr", description)  # the alt text
    return picture


def _list(page: Any, node: SyntaxTreeNode, top: float, width: float) -> float:
    if page.placeholders[1].text:  # a second list on the slide gets a placeholder of its own
        page.shapes.clone_placeholder(page.slide_layout.placeholders[1])
    shape = list(page.placeholders)[-1]
    frame, height = shape.text_frame, 8.0 - GAP
    for number, item in enumerate(node.children):
        paragraph = frame.add_paragraph() if number else frame.paragraphs[0]
        paragraph.space_before = Pt(GAP if number else 0)
        if node.type == "ordered_list":
            style = paragraph._p.get_or_add_pPr()
            style.append(style.makeelement(style.tag[:-3] + "buAutoNum", type="arabicPeriod"))
        _write(paragraph, item)
        height += GAP + _text_height(item, width - 42, TEXT_SIZE)
    _place(shape, MARGIN, top, width, height)
    return height


def _equation(page: Any, node: SyntaxTreeNode, top: float, width: float) -> float:
    """Add an equation as a picture whose alt text is its TeX."""
    tex, file = " ".join(node.content.split()), BytesIO()
    font = FontProperties(size=EQUATION_SIZE, math_fontfamily="stix")
    try:
        math_to_image(f"${tex}$", file, prop=font, dpi=200, format="png")
    except ValueError as error:
        title = page.shapes.title.text
        raise ValueError(
            f"matplotlib cannot draw the equation on slide {title!r}: {error}"
        ) from None
    picture = _image(page, file, tex)
    height = picture.height.pt
    _fit(picture, MARGIN, top + GAP / 2, width, height)
    return height + GAP


def _table(page: Any, node: SyntaxTreeNode, top: float, width: float) -> float:
    rows = [row.children for row in node.walk() if row.type == "tr"]
    shape = page.shapes.add_table(len(rows), len(rows[0]), Pt(MARGIN), Pt(top), Pt(width), 0)
    needs = [6 + max(len(plain_text(cell)) for cell in cells) for cells in zip(*rows, strict=True)]
    widths = [width * need / sum(needs) for need in needs]
    for column, column_width in zip(shape.table.columns, widths, strict=True):
        column.width = Pt(column_width)
    for row, texts in zip(shape.table.rows, rows, strict=True):
        heights = []
        for cell, text, column_width in zip(row.cells, texts, widths, strict=True):
            cell.vertical_anchor = MSO_ANCHOR.MIDDLE
            _write(cell.text_frame.paragraphs[0], text, TABLE_SIZE)
            heights.append(_text_height(text, column_width - 15, TABLE_SIZE))
        row.height = Pt(16 + max(heights))
    for cell in shape.table.rows[0].cells:
        _shade(cell, MSO_THEME_COLOR.TEXT_2, 0)
    return shape.height.pt


def _code(page: Any, node: SyntaxTreeNode, top: float, width: float) -> float:
    lines = node.content.splitlines()
    height = 10 + 1.2 * CODE_SIZE * len(lines)
    shape = page.shapes.add_textbox(Pt(MARGIN), Pt(top), Pt(width), Pt(height))
    _shade(shape, MSO_THEME_COLOR.BACKGROUND_1, -0.05)
    shape.text_frame.word_wrap = True
    shape.text_frame.text = "\n".join(lines)
    for paragraph in shape.text_frame.paragraphs:
        paragraph.alignment = PP_ALIGN.LEFT
        for font in (paragraph.font, *(run.font for run in paragraph.runs)):
            font.name, font.size = CODE_FONT, Pt(CODE_SIZE)
    return height


_BLOCKS = {
    "bullet_list": _list,
    "ordered_list": _list,
    "math_block": _equation,
    "table": _table,
    "fence": _code,
}


def _write(paragraph: Any, node: SyntaxTreeNode, size: int | None = None) -> None:
    for text, styles in text_runs(node):
        run = paragraph.add_run()
        run.text = text
        run.font.bold = "strong" in styles or None
        run.font.italic = "em" in styles or "math_inline" in styles or None
        run.font.name = CODE_FONT if "code_inline" in styles else None
        run.font.size = size and Pt(size)


def _text_height(node: SyntaxTreeNode, width: float, size: int) -> float:
    """Estimate the height of wrapped text: a letter of Calibri is about 0.44 of its size wide."""
    return 1.2 * size * len(textwrap.wrap(plain_text(node), int(width / (0.44 * size))) or [""])


def _shade(shape: Any, colour: MSO_THEME_COLOR, brightness: float) -> None:
    shape.fill.solid()
    shape.fill.fore_color.theme_color, shape.fill.fore_color.brightness = colour, brightness


def _fit(picture: Any, left: float, top: float, width: float, height: float) -> None:
    """Scale a picture to fill a box as far as its shape allows, centred from side to side."""
    scale = min(width / picture.width, height / picture.height)
    wide, high = scale * picture.width, scale * picture.height
    _place(picture, left + (width - wide) / 2, top, wide, high)


def _place(shape: Any, *box: float) -> None:
    shape.left, shape.top, shape.width, shape.height = map(Pt, box)
