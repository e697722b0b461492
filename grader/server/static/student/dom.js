// Building the page. Its words come from the server's templates, and a student's text only ever becomes text nodes.

export function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

export function say(templateId) {
  return document.getElementById(templateId).content.cloneNode(true);
}

// Puts each part of the server's HTML into the element that its data-for names.
export function fill(html) {
  const parsed = element("template");
  parsed.innerHTML = html;
  for (const part of parsed.content.children) {
    document.getElementById(part.dataset.for).replaceChildren(...part.childNodes);
  }
}

// A message is plain text, with code between backticks and blank lines between paragraphs.
export function prose(message) {
  const inline = (text) => text.split(/`([^`\n]+)`/).map((piece, index) => (index % 2 ? element("code", piece) : piece));
  return message.split(/\n{2,}/).filter(Boolean).map((paragraph) => element("p", ...inline(paragraph)));
}
