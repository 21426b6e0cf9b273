// Evaluated in a page by test_browser.py: the page's faults, and its links for Python to follow.
async (width) => {
  const all = (selector) => [...document.querySelectorAll(selector)];
  const faults = [];
  const report = (kind, what) => faults.push(`${kind}: ${what.trim().slice(0, 100)}`);

  await window.MathJax?.startup?.promise;
  for (const folded of all("article details")) folded.open = true;

  for (const image of document.images) {
    const source = image.getAttribute("src") ?? "";
    await image.decode().catch(() => report("broken image", source));
    // Sphinx fills a missing alt with the file's name.
    if (!image.alt.trim() || /\.(png|svg|jpe?g|\*)$/.test(image.alt)) report("no alt text", source);
  }
  for (const drawing of all(
    "[role=img]:not([aria-label], [aria-labelledby], [aria-hidden=true])",
  )) {
    report("no alt text", drawing.outerHTML);
  }

  const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    const { data, parentElement } = texts.currentNode;
    if (parentElement.closest("script, style, noscript, pre, code, mjx-container")) continue;
    if (/\\[a-zA-Z]{2,}|\\[([]|\$\$|\$[^\s$]([^$]*[^\s$])?\$/.test(data)) report("raw TeX", data);
    if (/\{\{.*\}\}/s.test(data)) report("unfilled value", data);
  }
  // MathJax shows an unknown command in red.
  for (const error of all("merror, mtext[mathcolor=red]")) report("raw TeX", error.textContent);

  // A wide table or listing may scroll in its own box, but the page and its column may not.
  await document.fonts.ready;
  const columns = all("main, .bd-article-container, article");
  const excess = Math.max(
    document.documentElement.scrollWidth - width,
    ...columns.map((column) => column.scrollWidth - column.clientWidth),
  );
  if (excess > 1) report("sideways scroll", `${excess} px`);

  // What does scroll says so, no verdict needs scrolling, and a small figure offers to grow.
  for (let frame = 0; frame < 3; frame++) await new Promise(requestAnimationFrame);
  const hint = (element) => (element ? getComputedStyle(element, "::before").content : "");
  for (const box of all("article *:not(mjx-container *, svg *)")) {
    const scrolls = /auto|scroll/.test(getComputedStyle(box).overflowX);
    if (scrolls && box.scrollWidth > box.clientWidth + 1 && !hint(box).includes("Scrolls")) {
      report("hidden scroll", box.outerHTML);
    }
  }
  for (const verdict of all(".verdict")) {
    if (verdict.getBoundingClientRect().right > width) report("verdict out of view", verdict.innerText);
  }
  for (const image of all("article figure img")) {
    const small = image.checkVisibility() && image.width < 400;
    if (small && !hint(image.nextElementSibling).includes("enlarge")) report("small figure", image.alt);
  }

  return { faults, links: all("a[href]").map((link) => link.href) };
};
