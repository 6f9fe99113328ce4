import assert from 'node:assert/strict';
import { eventually } from '../stage.mjs';
import { call, edit, say, scenario, stage, user } from '../user.mjs';

export default () => {
  scenario('a turn shows todos and live output, takes steering, and links to the code', async () => {
    user.files({ 'src/place.txt': 'a\nb\nc\n' });
    const todos = [{ id: '1', content: 'Run the build', status: 'in_progress' }, { id: '2', content: 'Report', status: 'pending' }];
    await user.script(
      { reasoning: 'Best to build first.', ...call('todo_write', { todos }) },
      call('run_shell', { command: 'echo compiling\nuntil [ -e go-on ]; do sleep 0.05; done' }),
      say('## Result\n\n1. See `src/place.txt:3`\n\n2. Done\n\n```go\nx := 1\n\ny := 2\n```\n\n| a | b |\n|---|---|\n| 1 | 2 |\n'),
    );
    await user.screenshot('welcome');
    await user.send('build it');
    await user.chat('.request pre', /echo compiling\s+until/).waitFor();
    await user.chat('.request button', /^Allow$/).click();
    await user.chat('.call .glimpse', 'compiling').waitFor();
    await user.chat('.todos .in_progress', 'Run the build').waitFor();
    await user.send('and be brief');
    await user.chat('.waiting-message', 'and be brief').waitFor();
    user.files({ 'go-on': '' });
    await user.chat('.markdown table').waitFor();
    assert.match((await user.requests()).at(-1).body, /and be brief/);
    assert.equal(await user.chat('.markdown ol').count(), 1);
    await user.chat('.call.done summary', 'echo compiling').click();
    await user.chat('.call[open] pre', 'compiling').waitFor();
    await user.chat('.usage', '% of context').waitFor();
    await user.chat('a', 'src/place.txt:3').click();
    await eventually(async () => assert.equal(await user.cursor(), 'src/place.txt:3'));
    await user.screenshot('chat');

    await user.command('workbench.view.explorer');
    await user.command('patchpal.openChat');
    await user.chat('.markdown table').waitFor();
  });

  scenario('markup from a model or a file name stays text', async () => {
    const name = '[x](command:workbench.action.zoomIn) <b>.txt';
    await user.script(
      { ...say('<img src="https://a.invalid/1.png"><script>x</script> ![i](https://a.invalid/2.png) [run](command:noop) [js](javascript:alert(1)) end\n```html\n<img src=x>\n```'), ...call('write_file', { path: name, content: '<b>x</b>\n' }) },
      say('Fine.'),
    );
    await user.send('<i>hello</i>');
    await user.chat('.request', '<b>.txt').waitFor();
    await user.chat('.markdown', /<img src=.*\[run\]\(command:noop\) \[js\]/).waitFor();
    assert.equal(await user.chat('main :is(img, script, i, b), .request b, a[href]:not([href^="https:"])').count(), 0);
    assert.deepEqual(stage.strayRequests, []);
  });

  scenario('the keyboard completes files and skills, pastes an image and stops a turn', async () => {
    user.files({ 'docs/needle.txt': 'sharp\n' });
    await user.script({ hang: true });
    await user.open('docs/needle.txt');
    await user.press('Control+Alt+p');
    await user.chat('textarea:focus').waitFor();
    await user.type('/');
    await user.chat('.suggestions li', '/commit').waitFor();
    await user.screenshot('completion');
    // Tab comes before the server can answer for the longer word.
    await user.chat('textarea').evaluate((input) => {
      input.ownerDocument.execCommand('insertText', false, 'revi');
      input.dispatchEvent(new input.ownerDocument.defaultView.KeyboardEvent('keydown', { key: 'Tab' }));
    });
    await user.type('@needl');
    await user.chat('.suggestions li', /^needle.txtdocs$/).waitFor();
    await user.press('Enter');
    assert.equal(await user.chat('textarea').inputValue(), '/review @docs/needle.txt ');
    await user.pasteImage();
    await user.press('Enter');
    await eventually(async () => assert.match((await user.requests())[0].body, /sharp[^]*data:image\/png|data:image\/png[^]*sharp/));
    await user.chat('.user img').waitFor();
    await user.chat('.composer').getByRole('button', { name: 'Stop (Escape)' }).waitFor(); // it may come one batch of events after the prompt
    await user.press('Escape');
    await user.chat('.notice', 'Stopped').waitFor();

    // Enter sends a whole name, though a longer one is listed first for being open.
    user.files({ 'src/a.js': '', 'src/a.json': '' });
    await user.open('src/a.json');
    await user.script(say('Seen.'));
    await user.chat('textarea').fill('@src/a.js');
    await user.chat('.suggestions li', 'a.json').waitFor();
    await user.press('Enter');
    await user.chat('.user .words', /^@src\/a.js$/).waitFor();
  });

  scenario('the keyboard answers a request, queues a message of two lines and recalls it, and the chip leaves the file out', async () => {
    user.files({ 'chip.txt': 'chosen\n' });
    await user.script(edit('chip.txt', 'chosen', 'changed'), say('Edited.'), say('And that.'));
    await user.open('chip.txt', 0, 0, 0, 6);
    await user.chat('.composer .chip', 'chip.txt:1').waitFor();
    await user.send('change it');
    await user.chat('.request', 'chip.txt').waitFor();
    assert.match(await user.told(), /chosen/);
    await user.chat('.composer .chip').click();
    await user.chat('textarea').fill('then');
    await user.press('Shift+Enter');
    await user.type('this');
    await user.press('Alt+Enter');
    await user.press('ArrowUp');
    assert.equal(await user.chat('textarea').inputValue(), 'then\nthis');
    await user.press('Control+Alt+y');
    await user.pick(/^Allow$/);
    await user.chat('.markdown', 'And that').waitFor();
    assert.equal(await user.told(), 'then\nthis');
    await user.chat('.call[open] .line.added', 'changed').waitFor();
    await user.chat('.composer .chip[aria-pressed=true]').waitFor();
  });

  scenario('the pickers change the mode and the model, and open a past conversation', async () => {
    await user.set('patchpal.model', 'scripted');
    await user.script(say('The first answer.'), say('The second answer.'));
    await user.send('an old question');
    await user.chat('.markdown', 'first answer').waitFor();
    await user.command('patchpal.newConversation');
    await user.chat('.welcome').waitFor();
    user.files({ 'source.txt': '' });
    await user.open('source.txt');
    for (const mode of ['plan', 'ask']) await user.chooseMode(mode);
    stage.listed = ['listed-model'];
    await user.chat('.model').click();
    await user.row('listed-model').waitFor();
    await user.pick('Another model');
    await user.enter('provider/model', 'bigger');
    await user.chat('.model', 'bigger').waitFor();
    await user.chatHasFocus();
    await user.type('/model other\n');
    await user.chat('.model', 'other').click();
    await user.pick('bigger'); // a recent one
    await user.chat('.model', 'bigger').waitFor();
    await user.chatHasFocus();
    assert.equal(await user.text('source.txt'), '');
    await user.begin('patchpal.pickConversation');
    await user.pick('an old question');
    await user.chat('.markdown', 'first answer').waitFor();
    await user.send('more');
    await user.chat('.markdown', 'second answer').waitFor();
    const { model, body } = (await user.requests()).at(-1);
    assert.equal(model, 'bigger');
    assert.match(body, /The first answer/);
    await user.set('patchpal.model', 'scripted');
    await user.chat('.model', 'scripted').waitFor();
  });

  scenario('the chat follows its end past a row that shrinks, and stays where the user unfolds one', async () => {
    await user.turn({ ...say('line\n\n'.repeat(40)), ...call('run_shell', { command: 'seq 100' }) });
    await user.chat('.markdown', 'Done').waitFor();
    const gap = () => user.chat('main').evaluate((main) => Math.round(main.scrollHeight - main.scrollTop - main.clientHeight));
    await eventually(async () => (await gap()) === 0);
    // As when a request closes, and more rows come within the same frame.
    await user.chat('.markdown', 'line').evaluate(async (answer) => {
      const lines = [...answer.children].slice(-3);
      lines.forEach((line) => line.remove());
      answer.getBoundingClientRect();
      answer.nextElementSibling.after(...lines, ...lines.map((line) => line.cloneNode(true)));
      await new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve)));
    });
    await eventually(async () => (await gap()) === 0);

    const row = user.chat('.call summary', 'seq 100');
    const { y } = await row.boundingBox();
    await row.click();
    await eventually(async () => (await gap()) > 100);
    assert.equal((await row.boundingBox()).y, y);
  });

  scenario('20,000 deltas after 1,000 messages redraw none of them', async (t) => {
    await user.chat('.welcome').waitFor();
    await user.chat('body').evaluate(() => {
      const turn = (i) => [{ type: 'user', text: `question ${i}` }, { type: 'text', text: `An **answer**, see a.go:${i}\n\n- one\n- two\n` }];
      window.dispatchEvent(new MessageEvent('message', { data: { type: 'events', events: [...Array(500).keys()].flatMap(turn).concat({ type: 'end', stop: 'done' }) } }));
      const old = new Set(document.querySelector('.transcript').children);
      Object.assign(window, { touched: 0, longest: 0 });
      new MutationObserver((changes) => {
        window.touched += changes.filter(({ target, removedNodes }) => old.has(target) || [...removedNodes].some((node) => old.has(node))).length;
      }).observe(document.querySelector('.transcript'), { childList: true, subtree: true });
    });
    await user.chat('.user', 'question 499').waitFor();
    await user.script({ stream: 20_000 });
    await user.send('talk');
    await user.chat('body').evaluate(() => new PerformanceObserver((tasks) => {
      window.longest = Math.max(window.longest, ...tasks.getEntries().map(({ duration }) => duration));
    }).observe({ type: 'longtask' }));
    await user.type('still typing');
    await eventually(() => user.chat('.transcript').evaluate((node) => node.lastChild.textContent.split('word').length === 20_001));
    assert.equal(await user.chat('textarea').inputValue(), 'still typing');
    const { touched, longest } = await user.chat('body').evaluate(() => ({ touched: window.touched, longest: window.longest }));
    assert.equal(touched, 0);
    t.diagnostic(`longest task over 50 ms: ${longest} ms`);
  });
};
