// The chat view. It draws what the extension posts, and knows nothing of VS Code or LSP.

import '@vscode/codicons/dist/codicon.css';
import type { AgentEvent, ToChat } from '../src/protocol';
import './chat.css';
import './code.css';
import { Composer } from './composer';
import { button, command, element, post } from './dom';
import { jobRow, pendingRow, todoList, usageLine, Working } from './panels';
import { QuestionPanel } from './question';
import { followEnd } from './scroll';
import { Transcript } from './transcript';

const transcript = new Transcript();
const setUp = Object.assign(button('primary', command('setUp'), 'Set up a model'), { hidden: true });
const hint = (key: string, meaning: string) => element('p', {}, element('kbd', {}, key), ` ${meaning}`);
const welcome = element('div.welcome', {},
  element('h2', {}, 'What shall we work on?'),
  element('p', {}, 'PatchPal sees your unsaved text, and you can keep typing while it works.'),
  hint('@', 'attaches a file'), hint('/', 'runs a command or a skill'), setUp);
const working = new Working();
const pending = element('div.pending-messages');
const content = element('div', {}, transcript.node, welcome, working.node, pending);
const scroller = element('main', { tabIndex: 0 }, content);
const follow = followEnd(scroller, content);
const todos = element('div');
const jobs = element('div.jobs');
const question = new QuestionPanel();
const usage = element('div.usage');
const composer = new Composer(follow);
document.body.append(scroller, todos, jobs, question.node, composer.node, usage);

function take(event: AgentEvent): void {
  transcript.take(event);
  if (event.agent) return;
  switch (event.type) {
    case 'session':
      follow();
      return [todos, jobs, pending].forEach((panel) => panel.replaceChildren());
    case 'todos':
      return todos.replaceChildren(event.todos?.length ? todoList(event.todos, todos.querySelector('details')?.open ?? true) : '');
    case 'start':
      return todos.querySelector('.finished')?.remove();
    case 'pending':
      return pending.replaceChildren(...(event.pending ?? []).map(pendingRow));
    case 'jobs':
      return jobs.replaceChildren(...(event.jobs ?? []).map(jobRow));
    case 'draft':
      return composer.offer(event.text ?? '');
    case 'status':
      composer.showStatus(event.status);
      Object.assign(usage, usageLine(event.status));
      working.show(event.status.busy);
      scroller.classList.toggle('busy', event.status.busy);
      setUp.hidden = event.status.model !== '';
  }
}

window.addEventListener('message', ({ data: message }: MessageEvent<ToChat>) => {
  switch (message.type) {
    case 'events':
      if (message.events.some(({ type }) => type !== 'pending' && type !== 'jobs')) working.heard();
      return message.events.forEach(take);
    case 'question': {
      const hadFocus = question.node.contains(document.activeElement) && document.hasFocus();
      question.show(message.question);
      composer.expectAnswer(message.question?.freeText === true && !message.question.elsewhere);
      return hadFocus && focusInput();
    }
    case 'editor':
      return composer.showEditor(message.label);
    case 'completions':
      return composer.complete(message.word, message.items);
    case 'unsent':
      return composer.restore(message.text, message.images);
    case 'focus':
      return composer.input.focus();
  }
});
const focusInput = () => document.hasFocus() && document.activeElement === document.body && composer.input.focus();
window.addEventListener('focus', focusInput);
focusInput();
post({ type: 'ready' });
