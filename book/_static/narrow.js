// Keep tables and figures readable in a narrow column. book.css styles the classes set here.
addEventListener("DOMContentLoaded", () => {
  const SMALL_PX = 520; // below this width a figure's labels are hard to read
  const BOXES = ".pst-scrollable-table-container, div.math > mjx-container, .output, pre, figure";
  const all = (selector) => document.querySelectorAll(`article :is(${selector})`);
  const overflows = (box) => box.scrollWidth > box.clientWidth + 1;

  function fit() {
    // A table of words is stacked. One of numbers keeps its columns, for comparing, and scrolls.
    for (const table of all("table.table:has(td + td:not(.text-right))")) {
      table.classList.remove("stacked");
      table.classList.toggle("stacked", overflows(table.parentElement));
    }
    for (const image of all("figure:not(.enlarged) > img")) {
      image.classList.toggle("small", image.width > 0 && image.width < SMALL_PX);
    }
    const boxes = [...all(BOXES)];
    for (const box of boxes) box.classList.remove("scrolls"); // the hint must not sway the measure
    for (const box of boxes.filter(overflows)) box.classList.add("scrolls");
  }

  for (const cell of all("table.table td")) {
    const name = cell.closest("table").tHead?.rows[0].cells[cell.cellIndex];
    cell.dataset.column = name?.textContent.trim() ?? "";
  }
  for (const image of all("figure > img")) {
    image.onclick = ({ offsetX }) => {
      if (!image.classList.contains("small")) return;
      const [figure, share] = [image.parentElement, offsetX / image.width];
      figure.classList.toggle("enlarged");
      figure.scrollLeft = share * image.width - figure.clientWidth / 2;
      fit();
    };
  }
  fit();
  // The page changes size when it turns, when a fold opens, and as pictures and formulas arrive.
  new ResizeObserver(() => requestAnimationFrame(fit)).observe(document.body);
});
