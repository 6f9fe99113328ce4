// What the chat shows of the present, around the transcript.

import { plural, type Job, type PendingPrompt, type Status, type Todo } from '../src/protocol';
import { command, element, icon, iconButton, post, spinner } from './dom';
import { focusChip, messageText } from './rows';

const pendingStates = { steering: 'Goes with the next step', queued: 'Queued for the end of the turn', unsent: 'Not sent' };

/** After this many seconds without a sign of life, the wait is shown. */
const shortWait = 3;

/** A message that the model has not got yet. */
export function pendingRow({ id, state, text, focus, images }: PendingPrompt): HTMLElement {
  const unqueue = (toEdit: boolean) => () => post({ type: 'unqueue', id, toEdit });
  return element('div.waiting-message', {},
    messageText(text),
    element('div.attached', {}, focus ? focusChip(focus) : '', images ? element('span.hint', {}, plural(images, 'image')) : ''),
    element('header', {}, element('span.heading.hint', {}, pendingStates[state]), element('span.actions', {},
      state === 'unsent' ? iconButton('send', 'Send now', command('sendPending', id)) : '',
      iconButton('edit', 'Edit this message', unqueue(true)),
      iconButton('close', 'Remove this message', unqueue(false)))));
}

export const jobRow = (job: Job) => element('div.job', {}, spinner(), element('code', { title: job.command }, job.command),
  element('span.hint', {}, 'running'), iconButton('stop-circle', 'Stop this command', command('stopBackgroundCommand', job.id)));

/** The line below a running turn. It counts the seconds for which nothing has come. */
export class Working {
  private readonly label = element('span');
  readonly node = element('div.working', { hidden: true }, spinner(), this.label);
  private since = 0;
  private timer?: number;

  show(isBusy: boolean): void {
    this.node.hidden = !isBusy;
    clearInterval(this.timer);
    if (isBusy) this.timer = setInterval(() => this.draw(), 1000);
  }

  heard(): void {
    this.since = Date.now();
    this.draw();
  }

  private draw(): void {
    const seconds = Math.floor((Date.now() - this.since) / 1000);
    const time = seconds < 60 ? `${seconds} s` : `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
    const text = seconds < shortWait ? 'Working…' : `Waiting for the model… ${time}`;
    if (this.label.textContent !== text) this.label.textContent = text;
  }
}

export function todoList(todos: Todo[], open: boolean): HTMLElement {
  const marks = { pending: 'circle-large', in_progress: 'arrow-right', completed: 'check' };
  const done = todos.filter(({ status }) => status === 'completed').length;
  return element(`details.todos.${done < todos.length ? 'unfinished' : 'finished'}`, { open: open && done < todos.length },
    element('summary', {}, icon('checklist'), `${done} of ${todos.length} done`),
    element('ul', {}, ...todos.map(({ content, status }) => element(`li.${status}`, {}, icon(marks[status]), content))));
}

export function usageLine({ usage }: Status): Pick<HTMLElement, 'textContent' | 'title'> {
  if (usage.requests === 0) return { textContent: '', title: '' };
  const count = (tokens: number) => tokens.toLocaleString();
  const context = usage.window > 0 && `${Math.floor((100 * usage.context) / usage.window)}% of context`;
  const cost = usage.cost === null ? 'cost unknown' : `$${usage.cost.toFixed(usage.cost > 0 && usage.cost < 0.1 ? 3 : 2)}`;
  return {
    textContent: [context, cost].filter(Boolean).join(' · '),
    title: `Context: ${count(usage.context)}${usage.window > 0 ? ` of ${count(usage.window)}` : ''} tokens\n`
      + `Requests: ${usage.requests}\nTokens in: ${count(usage.input)} (${count(usage.cached)} cached)\nTokens out: ${count(usage.output)}`,
  };
}
