import { describeGrant, plural, type Question } from '../src/protocol';
import { coloured, diffView, parseDiff } from './code';
import { button, command, element, icon, post, type Child } from './dom';
import { fileList } from './files';
import { withCode } from './rows';

/** What the user is asked about: the command, the files with their diff, or the question's own text. */
function subject({ kind, heading, detail, files, document }: Question): Child[] {
  const words = element('div.question', {}, ...(kind === 'question' ? withCode(heading) : [heading]));
  if (kind === 'command') return [element('pre', { tabIndex: 0 }, coloured(detail, 'bash')), words];
  if (kind === 'edit') return [fileList(files, (_, index) => command('showProposal', index)()), detail && diffView(parseDiff(detail)), words];
  if (document) return [words, button('quiet.link', command('showProposal'), icon('go-to-file'), 'Open the plan')];
  return [words, heading.includes(detail) ? '' : element('pre', { tabIndex: 0 }, detail)];
}

function origin({ id, title }: NonNullable<Question['elsewhere']>): HTMLElement {
  return element('header.origin', {}, icon('comment-discussion'), element('span.heading', { title }, `Another conversation asks: ${title}`),
    element('span.actions', {}, button('quiet', command('openConversation', id), 'Open'), button('quiet', command('stop', id), 'Stop')));
}

/** The waiting request, in full. It takes no focus, and its buttons stay in view while the rest scrolls. */
export class QuestionPanel {
  readonly node = element('div.dialog');
  /** It outlasts a redrawing of the same question, with what the user has typed. */
  private field = element('input');
  private shownID?: string;

  show(question?: Question): void {
    const isSame = question?.id === this.shownID;
    const hadFocus = document.activeElement === this.field && document.hasFocus();
    this.shownID = question?.id;
    if (!question) return this.node.replaceChildren();
    if (!isSame) this.field = answerField(question);
    const { id, kind, heading, choices, covers, elsewhere, others } = question;
    const areOptions = kind === 'question';
    const buttons = choices.map((choice, index) => button(index === 0 && !areOptions ? 'primary' : 'secondary',
      () => post({ type: 'answer', id, choice, reason: this.field.value.trim() }), choice));
    this.node.replaceChildren(element(`section.request.${kind}.${elsewhere ? 'elsewhere' : 'here'}`, { role: 'alert', ariaLabel: heading },
      elsewhere ? origin(elsewhere) : '',
      element('div.subject', {}, ...subject(question)),
      element(areOptions ? 'div.choices.options' : 'div.choices', {}, ...buttons),
      this.field,
      element('div.hint', {}, describeGrant(covers), others > 0 ? ` ${plural(others, 'more request')} from other conversations.` : '')));
    const change = this.node.querySelector<HTMLElement>('.line:is(.added, .removed)');
    change?.parentElement?.scrollTo({ top: change.offsetTop - change.parentElement.clientHeight / 4 }); // a low view may have room only for context
    if (isSame && hadFocus) this.field.focus();
  }
}

function answerField({ id, kind, choices, freeText }: Question): HTMLInputElement {
  const placeholder = kind === 'plan' ? 'Say what to change' : freeText ? 'Another answer' : 'Deny, and say why';
  const field = element('input', { placeholder, ariaLabel: placeholder, hidden: !freeText && !choices.includes('Deny') });
  field.onkeydown = ({ key, isComposing }) => {
    const text = field.value.trim();
    if (key === 'Enter' && !isComposing && text) post({ type: 'answer', id, ...(freeText ? { choice: text } : { choice: 'Deny', reason: text }) });
  };
  return field;
}
