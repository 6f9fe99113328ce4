// The rows of the transcript that do not change once they are drawn.

import { capitalise, lacksKey, lacksModel, plural, type ChangedFile, type EventOf, type Image } from '../src/protocol';
import { button, command, element, folded, icon, iconButton, post, type Child } from './dom';
import { fileList, totalCounts } from './files';

/** A message with more lines or characters than this is folded. */
const [maxLines, maxLength] = [10, 700];

export const picture = ({ mediaType, data }: Image) => element('img', { src: `data:${mediaType};base64,${data}`, alt: 'An attached image' });

export function messageText(text: string): HTMLElement {
  const node = element('div.words', {}, text);
  return text.length > maxLength || text.split('\n').length > maxLines ? folded(node) : node;
}

/** The file or selection that went with a message, given as "path" or "path:first-last". */
export function focusChip(focus: string): HTMLElement {
  const [, path = focus, first = '1', last] = /^(.*):(\d+)-(\d+)$/.exec(focus) ?? [];
  const label = path.replace(/.*[/\\]/, '') + (last ? `:${first}${last === first ? '' : `-${last}`}` : '');
  return Object.assign(button('chip', () => post({ type: 'open', path, line: Number(first) }), icon('file'), element('span', {}, label)), { title: focus });
}

export function userRow({ text = '', turn, focus, images = [] }: EventOf<'user'>): HTMLElement {
  const rewind = turn ? iconButton('discard', 'Rewind to before this prompt', command('rewindTo', turn)) : undefined;
  rewind?.classList.add('rewind');
  return element('div.user', {}, messageText(text), element('div.attached', {}, focus ? focusChip(focus) : '', ...images.map(picture)), rewind ?? '');
}

/** Text in which only `code` is markup. */
export const withCode = (text: string): Child[] => text.split(/`([^`\n]+)`/).map((part, index) => (index % 2 ? element('code', {}, part) : part));

export const noticeRow = (kind: string, text: string, ...more: Child[]) =>
  element(`div.notice.${kind}`, {}, icon(kind), element('div', {}, element('div.words', {}, ...withCode(capitalise(text))), ...more));

/** The buttons that lead on from a turn's error. */
export function waysForward({ stop, error = '' }: EventOf<'end'>): HTMLElement {
  const retry = button('secondary', command('retry'), stop === 'limit' ? 'Continue' : 'Retry');
  if (lacksModel(error)) return element('div.ways', {}, button('primary', command('setUpAndRetry'), 'Set up a model'));
  return element('div.ways', {}, lacksKey(error) ? button('primary', command('replaceKey'), 'Enter the key') : '', retry);
}

export const errorRow = (error: string, ways: Child) => noticeRow('error', lacksModel(error) ? 'No model is set up yet.' : error, ways);

/** The files that a turn changed. `more` counts those that the server left out of a long list. */
export const changesRow = (files: ChangedFile[], more: number, actions: HTMLElement) =>
  element('section.changed', {},
    element('header', {}, element('span.heading', {}, `${plural(files.length + more, 'file')} changed`), more > 0 ? '' : totalCounts(files), actions),
    fileList(files, ({ uri }) => command('compareFile', uri)()));
