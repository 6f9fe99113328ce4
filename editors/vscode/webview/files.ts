import { changeMarks, describeOrigin, splitPath, type ChangedFile } from '../src/protocol';
import { button, element, folded, icon } from './dom';

/** A longer list of files is folded. */
const maxUnfolded = 8;

export const lineCounts = (added: number, removed: number) =>
  element('span.counts', {}, added > 0 ? element('span.plus', {}, `+${added}`) : '', removed > 0 ? element('span.minus', {}, `−${removed}`) : '');

export function totalCounts(files: ChangedFile[]): HTMLElement {
  const sum = (side: 'added' | 'removed') => files.reduce((lines, file) => lines + file[side], 0);
  return lineCounts(sum('added'), sum('removed'));
}

/** Changed files, as the end of a turn and an approval list them. */
export function fileList(files: ChangedFile[], open: (file: ChangedFile, index: number) => void): HTMLElement {
  const list = element('ul.files', {}, ...files.map((file, index) => {
    const { letter, word } = changeMarks[file.kind];
    const [, name] = splitPath(file.name);
    const row = button(`file.${file.kind}`, () => open(file, index),
      element('span.mark', { role: 'img', ariaLabel: word }, letter),
      element('span.name', {}, name),
      element('span.folder', {}, describeOrigin(file)),
      lineCounts(file.added, file.removed));
    row.title = `${word}: ${file.name}${file.from ? `, from ${file.from}` : ''}`;
    return element('li', {}, row, file.notes ? element('div.caution', {}, icon('warning'), file.notes.join(', ')) : '');
  }));
  // A warning about a file is never hidden.
  return files.length > maxUnfolded && !files.some(({ notes }) => notes) ? folded(list, `Show ${files.length} files`) : list;
}
