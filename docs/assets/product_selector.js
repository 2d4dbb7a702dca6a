// Hides what a page's npu tags exclude for the product that the reader chose.
// A tag is a pair of comments: <!-- npu="A3,910b" id1 --> ... <!-- end id1 -->.
(() => {
  const PRODUCTS = [
    ["", "All products"],
    ["910b", "Atlas A2"],
    ["A3", "Atlas A3"],
    ["950", "Ascend 950"],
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

  function show(product) {
    const hidden = new Set(
      tags.flatMap((tag) => (product && !tag.products.includes(product) ? tag.elements : [])),
    );
    for (const element of tags.flatMap((tag) => tag.elements)) {
      element.classList.toggle("other-product", hidden.has(element));
    }
  }

  const select = document.createElement("select");
  select.className = "product-selector";
  select.setAttribute("aria-label", "Product");
  select.append(...PRODUCTS.map(([value, name]) => new Option(name, value)));
  const stored = withStorage((storage) => storage.getItem(STORAGE_KEY));
  select.value = PRODUCTS.some(([value]) => value === stored) ? stored : "";
  select.addEventListener("change", () => {
    withStorage((storage) => storage.setItem(STORAGE_KEY, select.value));
    show(select.value);
  });
  document.querySelector(".md-header__title").after(select);
  show(select.value);
})();
