// What a reader would find wrong with the report in a frame, as a list of complaints.
function layoutFaults(frame) {
  const page = frame.contentDocument, view = frame.contentWindow, faults = [];
  const all = (selector) => [...page.querySelectorAll(selector)];
  const complain = (fault, node) => faults.push(`${fault}: ${(node.alt || node.textContent).trim().slice(0, 50)}`);
  const width = page.documentElement.clientWidth;

  if (page.documentElement.scrollWidth > width) faults.push("the page scrolls sideways");
  const texts = page.createTreeWalker(page.body, NodeFilter.SHOW_TEXT), range = page.createRange();
  while (texts.nextNode()) {
    const text = texts.currentNode, holder = text.parentElement.closest("td, th, p, li, h1, h2, h3, figcaption");
    if (!text.data.trim() || !holder) continue;
    range.setStart(text, text.data.search(/\S/));
    range.setEnd(text, text.data.trimEnd().length);
    const ink = range.getBoundingClientRect(), box = holder.getBoundingClientRect();
    if (!ink.width && !holder.closest(".stacked thead")) complain("hidden", text);
    if (ink.right > Math.min(box.right, width) + 1 || ink.left < box.left - 1) complain("out of its box", text);
  }
  for (const cell of all(".stacked td:not(:empty)")) {
    const heading = cell.closest("table").rows[0].cells[cell.cellIndex];
    const isNamed = view.getComputedStyle(cell, "::before").content !== "none" && cell.dataset.column === heading.textContent.trim();
    if (!heading.offsetWidth && !isNamed) complain("no column name", cell);
  }
  for (const image of all("img")) {
    const box = image.getBoundingClientRect();
    if (!image.naturalWidth || box.right > width) complain("figure not shown whole", image);
    if (box.width < 0.8 * image.naturalWidth && !image.alt.startsWith("Confusion")) complain("figure shrunk", image);
  }
  for (const link of all("a")) {
    if (!view.getComputedStyle(link).textDecorationLine.includes("underline")) complain("not underlined", link);
  }
  for (const link of all("#summary a[href^='#audit']")) {
    if (view.getComputedStyle(link).color === view.getComputedStyle(page.body).color) complain("not coloured", link);
  }
  for (const link of all("nav a[href^='#']")) {
    const target = page.getElementById(link.getAttribute("href").slice(1));
    target.scrollIntoView();
    const nav = page.querySelector("nav").getBoundingClientRect(), top = target.getBoundingClientRect();
    const last = page.querySelector("nav li:last-child").getBoundingClientRect();
    if (nav.top < 0 || nav.left < 0 || last.bottom > view.innerHeight) complain("contents out of reach", link);
    if (nav.right > top.left && nav.bottom > top.top + 1) complain("under the contents", link);
  }
  return faults;
}

// The frames run no script of their own.
addEventListener("load", () => {
  const frames = [...document.querySelectorAll("iframe")];
  window.faults = Object.fromEntries(frames.map((frame) => [frame.title, layoutFaults(frame)]));
  window.dump?.(`FAULTS ${JSON.stringify(window.faults)}\n`);
});
