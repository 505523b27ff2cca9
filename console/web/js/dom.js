// Builds elements, and updates them in place. A string only ever becomes a text node or an attribute's value.

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Child | (Child | Child[])[]} Content */
/** @typedef {Record<string, string | number | boolean | undefined | (() => void)>} Attributes */

/** @param {Content[]} content */
function nodes(content) {
  return content.flat(2).flatMap((child) => (child ? [typeof child === "string" ? document.createTextNode(child) : child] : []));
}

/**
 * @template {HTMLElement | SVGElement} E
 * @param {E} element
 * @param {Attributes} attributes a function is the click handler
 * @param {Content[]} content
 */
function fill(element, attributes, content) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.onclick = () => value();
    else if (value !== undefined && value !== false) element.setAttribute(name, value === true ? "" : String(value));
  }
  element.append(...nodes(content));
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag
 * @param {Attributes | string} [attributes] a string is the class
 * @param {Content[]} content
 */
export function h(tag, attributes = {}, ...content) {
  return fill(document.createElement(tag), typeof attributes === "string" ? { class: attributes } : attributes, content);
}

/** @param {keyof SVGElementTagNameMap} tag @param {Attributes} attributes @param {Content[]} content */
export function svg(tag, attributes, ...content) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, content);
}

/**
 * Makes an element hold this content, keeping the nodes that it can, so that a refresh disturbs no focus, selection
 * or click.
 * @param {Element} parent
 * @param {Content[]} content
 */
export function patch(parent, ...content) {
  const wanted = nodes(content);
  const present = [...parent.childNodes];
  for (const extra of present.slice(wanted.length)) extra.remove();
  wanted.forEach((node, i) => (present[i] ? update(present[i], node) : parent.append(node)));
}

/** @param {ChildNode} old @param {Node} next */
function update(old, next) {
  if (old.nodeName !== next.nodeName) {
    old.replaceWith(next);
  } else if (old instanceof Element && next instanceof Element) {
    for (const name of old.getAttributeNames()) {
      // Whether a <details> is open is the reader's choice.
      if (!next.hasAttribute(name) && name !== "open") old.removeAttribute(name);
    }
    for (const { name, value } of next.attributes) {
      if (old.getAttribute(name) !== value) old.setAttribute(name, value);
    }
    if (old instanceof HTMLElement && next instanceof HTMLElement) old.onclick = next.onclick;
    patch(old, [...next.childNodes]);
  } else if (old.nodeValue !== next.nodeValue) {
    old.nodeValue = next.nodeValue;
  }
}
