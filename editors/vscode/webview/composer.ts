import { splitPath, type Completion, type Image, type Status } from '../src/protocol';
import { button, command, element, host, icon, iconButton, post } from './dom';
import { picture } from './rows';

/** A file is listed with its name first, since the end of a long row is cut off. */
function describe({ label, detail = '' }: Completion): [name: string, hint: string] {
  const [folder, name] = splitPath(label.replace(/^@"?|"$/g, ''));
  return label.startsWith('@') && !detail ? [name, folder] : [label, detail];
}

/** Where the user writes: a text box with completion, attachments and the pickers. */
export class Composer {
  readonly input = element('textarea', { rows: 1, ariaLabel: 'Message to PatchPal', value: host.getState()?.draft ?? '' });
  private readonly suggestions = element('ul.suggestions', { id: 'suggestions', role: 'listbox', hidden: true });
  private readonly pictures = element('div.pictures');
  private readonly editor = element('button.chip', { hidden: true, ariaPressed: 'true', title: 'Whether PatchPal is told of this file or selection' });
  private readonly mode = Object.assign(button('quiet.mode', command('pickMode')), { title: 'Choose a mode' });
  private readonly model = Object.assign(button('quiet.model', command('pickModel')), { title: 'Choose a model' });
  private readonly stop = iconButton('stop-circle', 'Stop (Escape)', command('stop'));
  readonly node = element('div.composer', {}, this.suggestions, this.editor, this.pictures, this.input,
    element('div.bar', {}, this.mode, this.model, this.stop, iconButton('send', 'Send (Enter). Alt+Enter waits for the end of the turn', () => this.send(false))));
  private images: Image[] = [];
  private items: Completion[] = [];
  private chosen = 0;
  private lastSent = '';
  private isAsked = false;

  constructor(private readonly onSend: () => void) {
    this.stop.hidden = true;
    this.input.setAttribute('aria-controls', 'suggestions');
    this.input.oninput = () => this.changed();
    this.input.onblur = () => this.suggest([]);
    this.input.onkeydown = (event) => event.isComposing || !this.key(event);
    this.input.onpaste = (event) => this.paste(event);
    this.editor.onclick = () => (this.editor.ariaPressed = String(this.editor.ariaPressed !== 'true'));
  }

  showStatus({ busy, mode, model }: Status): void {
    this.stop.hidden = !busy;
    this.showPlaceholder();
    this.mode.replaceChildren(element('span', {}, mode), icon('chevron-down'));
    this.model.replaceChildren(element('span', {}, model || 'Default model'), icon('chevron-down'));
  }

  /** Says whether the next message would answer a question. */
  expectAnswer(isAsked: boolean): void {
    this.isAsked = isAsked;
    this.showPlaceholder();
  }

  private showPlaceholder(): void {
    this.input.placeholder = this.isAsked ? 'Answer in your own words' : this.stop.hidden ? 'Ask PatchPal' : 'Steer PatchPal while it works';
  }

  showEditor(label: string): void {
    this.editor.hidden = !label;
    this.editor.ariaPressed = 'true'; // the user left out another file or selection, if any
    this.editor.replaceChildren(icon('file'), element('span', {}, label));
  }

  /** Puts back a message that could not be sent. */
  restore(text: string, images: Image[]): void {
    this.input.value = [text, this.input.value].filter(Boolean).join('\n');
    this.attach([...images, ...this.images]);
    this.changed();
    if (document.hasFocus()) this.input.focus();
  }

  /** Puts in a prompt to edit, unless the user has text there. */
  offer(text: string): void {
    if (!this.input.value.trim()) this.input.value = text;
    host.setState({ draft: this.input.value });
  }

  complete(word: string, items: Completion[]): void {
    if (word === this.word() && document.activeElement === this.input) this.suggest(items);
  }

  /** The @file, or the leading /skill, that ends at the cursor. */
  private word(): string | undefined {
    return /(?<=^|\s)@\S*$|^\/\S*$/.exec(this.input.value.slice(0, this.input.selectionStart))?.[0];
  }

  private changed(): void {
    host.setState({ draft: this.input.value });
    const word = this.word();
    if (word) post({ type: 'complete', word });
    this.suggest(this.items.filter(({ label }) => word && label.toLowerCase().includes(word.slice(1).toLowerCase()))); // Tab may come before the answer
  }

  /** A word that is already whole is the one chosen. */
  private suggest(items: Completion[], chosen = Math.max(items.findIndex(({ label }) => label === this.word()), 0)): void {
    [this.items, this.chosen] = [items, chosen];
    this.suggestions.hidden = items.length === 0;
    this.suggestions.replaceChildren(...items.map((item, index) => element('li', {
      id: `suggestion-${index}`,
      role: 'option',
      title: item.label,
      ariaSelected: String(index === chosen),
      onmousedown: (event) => {
        event.preventDefault(); // the text box keeps the focus
        this.accept(item);
      },
    }, ...describe(item).map((text, column) => element(column === 0 ? 'span.name' : 'span.hint', {}, text)))));
    this.input.setAttribute('aria-activedescendant', items.length > 0 ? `suggestion-${chosen}` : '');
    this.suggestions.children[chosen]?.scrollIntoView({ block: 'nearest' });
  }

  private accept({ label }: Completion): void {
    const end = this.input.selectionStart;
    this.input.setRangeText(`${label} `, end - (this.word()?.length ?? 0), end, 'end');
    this.changed();
  }

  /** Reports whether the key was taken. */
  private key({ key, shiftKey, altKey }: KeyboardEvent): boolean {
    const { items, chosen } = this;
    const item = items[chosen];
    if (item && (key === 'ArrowDown' || key === 'ArrowUp')) this.suggest(items, (chosen + (key === 'ArrowUp' ? items.length - 1 : 1)) % items.length);
    else if (item && (key === 'Tab' || (key === 'Enter' && item.label !== this.word()))) this.accept(item);
    else if (item && key === 'Escape') this.suggest([]);
    else if (key === 'Escape' && !this.stop.hidden) this.stop.click();
    else if (key === 'ArrowUp' && !this.input.value) this.input.value = this.lastSent;
    else if (key === 'Enter' && !shiftKey) this.send(altKey);
    else return false;
    return true;
  }

  private paste(event: ClipboardEvent): void {
    for (const file of event.clipboardData?.files ?? []) {
      if (!file.type.startsWith('image/')) continue;
      const reader = new FileReader();
      reader.onload = () => this.attach([...this.images, { mediaType: file.type, data: (reader.result as string).split(',')[1] ?? '' }]);
      reader.readAsDataURL(file);
    }
  }

  private attach(images: Image[]): void {
    this.images = images;
    this.pictures.replaceChildren(...images.map((image) => element('span.picture', {},
      picture(image),
      iconButton('close', 'Remove this image', () => this.attach(images.filter((other) => other !== image))))));
  }

  private send(queue: boolean): void {
    const text = this.input.value.trim();
    if (!text && this.images.length === 0) return;
    post({ type: 'send', text, images: this.images, queue, withEditor: this.editor.ariaPressed === 'true' });
    [this.lastSent, this.input.value, this.editor.ariaPressed] = [text, '', 'true'];
    this.attach([]);
    this.changed();
    this.onSend();
  }
}
