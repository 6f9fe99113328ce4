import type { ChatCommand, FromChat } from '../src/protocol';

export const host = acquireVsCodeApi<{ draft: string }>();

export const post = (message: FromChat) => host.postMessage(message);

/** Returns a handler that runs one of the extension's commands. */
export const command = (name: ChatCommand, argument?: string | number) => () => post({ type: 'command', name, argument });

export type Child = Node | string;

/** Makes an element from "tag.class.class". A string among the children is text, never markup. */
export function element<Tag extends keyof HTMLElementTagNameMap>(
  name: Tag | `${Tag}.${string}`,
  properties: Partial<HTMLElementTagNameMap[Tag]> = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const [tag, ...classes] = name.split('.');
  const node = Object.assign(document.createElement(tag as Tag), properties);
  node.classList.add(...classes);
  node.append(...children.filter(Boolean));
  return node;
}

export const icon = (name: string) => element(`span.codicon.codicon-${name}`, { ariaHidden: 'true' });

export const spinner = () => icon('loading.codicon-modifier-spin');

/** A button that acts once on a double click, whose second half could land on whatever has taken its place. */
export const button = (classes: string, act: () => void, ...children: Child[]) =>
  element(`button.${classes}`, { onclick: ({ detail }) => void (detail < 2 && act()) }, ...children);

export const iconButton = (name: string, title: string, act: () => void) => Object.assign(button('quiet', act, icon(name)), { title, ariaLabel: title });

/** Shows only the start of a long node, until the user asks for the rest. */
export function folded(node: HTMLElement, rest = 'Show more'): HTMLElement {
  const frame = element('div.fold.closed', {}, node);
  const toggle = button('quiet.more', () => {
    const isClosed = frame.classList.toggle('closed');
    Object.assign(toggle, { textContent: isClosed ? rest : 'Show less', ariaExpanded: String(!isClosed) });
  }, rest);
  toggle.ariaExpanded = 'false';
  frame.append(toggle);
  return frame;
}
