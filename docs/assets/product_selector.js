// Hides what a page's npu tags exclude for the product that the reader chose, and opens the tabs
// of its architecture.
// A tag is a pair of comments: <!-- npu="A3,910b" id1 --> ... <!-- end id1 -->.
(() => {
  const PRODUCTS = [
    { tag: "", name: "All products" },
    { tag: "910b", name: "Atlas A2", architecture: "2201" },
    { tag: "A3", name: "Atlas A3", architecture: "2201" },
    { tag: "950", name: "Ascend 950", architecture: "3510" },
  ];
  const STORAGE_KEY = "ascendkit.product";

  function taggedRanges(root) {
    const open = new Map();
    const found = [];
    const walker = document.createTreeWalker(root, NodeFilter.SHOW_COMMENT);
    while (walker.nextNode()) {
      const comment = walker.currentNode;
      const start = /^\s*npu="([^"]*)"\s+(\S+)\s*$/.exec(comment.data);
      const end = /^\s*end\s+(\S+)\s*$/.exec(comment.data);
      if (start) {
        open.set(start[2], { first: comment, products: start[1].split(",").map((p) => p.trim()) });
      } else if (end && open.has(end[1])) {
        found.push({ ...open.get(end[1]), last: comment });
        open.delete(end[1]);
      }
    }
    return found;
  }

  // The largest elements that lie wholly between two comments. Bare text gets a span.
  function elementsBetween(first, last) {
    const elements = [];
    const collect = (parent) => {
      for (const node of [...parent.childNodes]) {
        const isAfterFirst = first.compareDocumentPosition(node) & Node.DOCUMENT_POSITION_FOLLOWING;
        const isBeforeLast = last.compareDocumentPosition(node) & Node.DOCUMENT_POSITION_PRECEDING;
        if (node.contains(first) || node.contains(last)) {
          collect(node);
        } else if (isAfterFirst && isBeforeLast && node.nodeType === Node.ELEMENT_NODE) {
          elements.push(node);
        } else if (isAfterFirst && isBeforeLast && node.nodeType === Node.TEXT_NODE && node.data.trim()) {
          const span = document.createElement("span");
          node.replaceWith(span);
          span.append(node);
          elements.push(span);
        }
      }
    };
    let ancestor = first.parentNode;
    while (!ancestor.contains(last)) ancestor = ancestor.parentNode;
    collect(ancestor);
    return elements;
  }

  // Storage is unavailable in some private windows; the choice then lasts for one page.
  function withStorage(action) {
    try {
      return action(localStorage);
    } catch {
      return null;
    }
  }

  const article = document.querySelector("article");
  const tags = taggedRanges(article).map(({ first, last, products }) => ({
    products,
    elements: elementsBetween(first, last),
  }));

  const OTHER = "other-product";

  function isEmpty(node) {
    if (node.nodeType === Node.TEXT_NODE) return !node.data.trim();
    if (node.nodeType !== Node.ELEMENT_NODE || node.classList.contains(OTHER)) return true;
    return !node.matches("img, svg, hr") && [...node.childNodes].every(isEmpty);
  }

  const levelOf = (element) => Number(/^H([1-6])$/.exec(element.tagName)?.[1] ?? Infinity);

  function sectionUnder(heading) {
    const section = [];
    let next = heading.nextElementSibling;
    for (; next && levelOf(next) > levelOf(heading); next = next.nextElementSibling) section.push(next);
    return section;
  }

  // Inner elements come first, since hiding one can empty the one around it.
  function hideWhatIsLeftEmpty() {
    for (const element of [...article.querySelectorAll("p, li, ul, ol, tr")].reverse()) {
      if (element.querySelector(`.${OTHER}`) && isEmpty(element)) element.classList.add(OTHER);
    }
    for (const heading of [...article.querySelectorAll("h2, h3, h4, h5, h6")].reverse()) {
      const section = sectionUnder(heading);
      if (section.length && section.every(isEmpty)) heading.classList.add(OTHER);
    }
    for (const entry of document.querySelectorAll(".md-nav--secondary a")) {
      const heading = document.getElementById(decodeURIComponent(entry.hash.slice(1)));
      if (heading?.closest(`.${OTHER}`)) entry.parentElement.classList.add(OTHER);
    }
  }

  function openTabs(architecture) {
    for (const label of article.querySelectorAll(".tabbed-labels label")) {
      if (label.textContent.includes(architecture) && !label.control.checked) {
        label.control.checked = true;
        label.control.dispatchEvent(new Event("change", { bubbles: true }));
      }
    }
  }

  const select = document.createElement("select");
  select.className = "product-selector";
  select.autocomplete = "off"; // After Back, the browser would put in the choice of that time.
  select.setAttribute("aria-label", "Product");
  select.append(...PRODUCTS.map(({ tag, name }) => new Option(name, tag)));
  document.querySelector(".md-header__title").after(select);

  function show(chosen) {
    const product = PRODUCTS.find(({ tag }) => tag === chosen) ?? PRODUCTS[0];
    select.value = product.tag;
    for (const element of document.querySelectorAll(`.${OTHER}`)) element.classList.remove(OTHER);
    if (!product.tag) return;
    for (const { products, elements } of tags) {
      if (!products.includes(product.tag)) elements.forEach((element) => element.classList.add(OTHER));
    }
    hideWhatIsLeftEmpty();
    openTabs(product.architecture);
  }

  function showStored() {
    show(withStorage((storage) => storage.getItem(STORAGE_KEY)) ?? select.value);
  }

  select.addEventListener("change", () => {
    withStorage((storage) => storage.setItem(STORAGE_KEY, select.value));
    show(select.value);
  });
  showStored();
  // The choice may have changed on a later page, or in another window. The timer lets the browser
  // finish putting back the state of the tabs.
  addEventListener("pageshow", () => setTimeout(showStored));
  addEventListener("storage", ({ key }) => key === STORAGE_KEY && showStored());
})();
