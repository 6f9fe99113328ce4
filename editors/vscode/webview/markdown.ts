import MarkdownIt from 'markdown-it';
import { codeBlock, isLanguage } from './code';
import { element, post } from './dom';

const isWeb = (url: string) => /^https?:\/\//i.test(url);
const placeLink = /^((?:[a-z]:)?[^:#]+)(?:(?::|#L)(\d+)[-:L\d]*)?$/i;
// A folder may have a name such as [id], [[...rest]] or (group), as in the routes of web frameworks.
const placeInText = /(?<![\w./\\:@-])((?:[a-z]:\\)?(?:[\p{L}\w./\\@+$-]|\[{1,2}[\w.=-]{1,60}\]{1,2}|\([\w.-]{1,60}\)(?=\/)){1,300}\.([a-z]\w{0,9})):(\d+)(?:[-:]\d+)?/giu;

/** Whether a name without a folder is rather a host and its port, as example.com:443 is. */
const isHost = (name: string, ending: string, number: string) => !/[/\\]/.test(name) && !isLanguage(ending)
  && (/^(com|org|net|edu|gov|io|dev|app|ai|co|cloud|local|localhost|internal|test)$/i.test(ending) || /^(80|443|\d{4,})$/.test(number));

// HTML stays text, and so does a link to anything but the web or a file. An image is left as a link.
const markdown = new MarkdownIt({ html: false, linkify: true }).disable('image');
markdown.validateLink = (url) => isWeb(url) || placeLink.test(url);
markdown.linkify.set({ fuzzyLink: false, fuzzyEmail: false });

function place(path: string, line: string | undefined, ...children: (Node | string)[]): HTMLElement {
  const open = () => post({ type: 'open', path, line: Number(line ?? 1) });
  return element('a.place', { role: 'link', tabIndex: 0, title: path, onclick: open, onkeydown: ({ key }) => key === 'Enter' && open() || true }, ...children);
}

/** Turns each path:line below a node into a link. */
export function linkPlaces(root: Node): void {
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  const texts: Text[] = [];
  while (walker.nextNode()) texts.push(walker.currentNode as Text);
  for (const text of texts.filter((node) => /:\d/.test(node.data) && !node.parentElement?.closest('a'))) {
    for (const { 0: whole, 1: path = '', 2: ending = '', 3: line = '', index } of [...text.data.matchAll(placeInText)].reverse()) {
      if (isHost(path, ending, line)) continue;
      const found = text.splitText(index);
      found.splitText(whole.length);
      found.replaceWith(place(path, line, whole));
    }
  }
}

/** Turns the "[ ]" or "[x]" that starts a list item into a check box. */
function drawTask(item: HTMLElement): void {
  const text = (item.querySelector(':scope > p') ?? item).firstChild;
  const [box, mark] = (text instanceof Text && /^\[([ xX])\] /.exec(text.data)) || [];
  if (!box || !(text instanceof Text)) return;
  text.data = text.data.slice(box.length);
  text.before(element('input', { type: 'checkbox', checked: mark !== ' ', disabled: true }));
  item.classList.add('task');
}

function render(source: string): DocumentFragment {
  const { content } = element('template', { innerHTML: markdown.render(source) });
  for (const link of content.querySelectorAll('a')) {
    const target = link.getAttribute('href') ?? '';
    const [, path = '', line] = placeLink.exec(markdown.normalizeLinkText(target)) ?? [];
    if (isWeb(target)) link.title = target;
    else link.replaceWith(place(path, line, ...link.childNodes));
  }
  content.querySelectorAll('li').forEach(drawTask);
  for (const block of content.querySelectorAll('pre')) {
    block.replaceWith(codeBlock(block.textContent.replace(/\n$/, ''), block.firstElementChild?.className.replace(/^language-/, '') ?? ''));
  }
  linkPlaces(content);
  return content;
}

/** Markdown that arrives in pieces. A finished block is drawn once, and only the last one again. */
export class MarkdownStream {
  private tail = '';
  private tailNodes: ChildNode[] = [];
  private timer?: number;
  private pause = 0;

  constructor(private readonly parent: HTMLElement) {}

  add(text: string): void {
    this.tail += text;
    this.timer ??= setTimeout(() => this.draw(), this.pause);
  }

  finish(): void {
    if (this.timer !== undefined) this.draw(true);
  }

  private draw(isLast = false): void {
    const start = performance.now();
    clearTimeout(this.timer);
    this.timer = undefined;
    this.tailNodes.forEach((node) => node.remove());
    // A line that is still arriving may yet turn out to belong to the block before it.
    const lines = this.tail.split(/\r\n?|\n/);
    const blocks = isLast ? [] : markdown.parse(lines.slice(0, -1).join('\n'), {}).filter(({ level, map }) => level === 0 && map);
    const open = blocks.at(-1)?.map?.[0];
    if (open) {
      this.parent.append(render(lines.slice(0, open).join('\n')));
      this.tail = lines.slice(open).join('\n');
    }
    const drawn = render(this.tail);
    this.tailNodes = [...drawn.childNodes];
    this.parent.append(drawn);
    // However long one block grows, drawing and laying it out takes a tenth of the time at most.
    if (!isLast && this.parent.offsetHeight > 0) this.pause = 9 * (performance.now() - start);
  }
}
