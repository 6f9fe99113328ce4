// Plans, messages that wait, failures, and several conversations at once.

import assert from 'node:assert/strict';
import fs from 'node:fs';
import { join } from 'node:path';
import { eventually } from '../stage.mjs';
import { call, edit, say, scenario, shell, stage, user } from '../user.mjs';

export default () => {
  scenario('a plan opens as a document, and what is built is the text as the user edited it', async () => {
    user.files({ 'planned.txt': 'old\n' });
    await user.script(call('submit_plan', { plan: '1. Change the word\n2. Report' }), edit('planned.txt', 'old', 'new'), say('Built.'));
    await user.chooseMode('plan');
    await user.send('plan it');
    await user.chat('.request', 'Build this plan?').waitFor();
    await user.find('.view-line', 'Report').click();
    await user.press('Control+End');
    await user.type('3. Sing');
    await user.find('.view-line', 'Sing').waitFor();
    await user.screenshot('plan');
    await user.answer('Build this plan?', 'Build in auto-edit');
    await user.chat('.markdown', 'Built.').waitFor();
    assert.match((await user.requests())[1].body, /after editing it.*2\. Report\\n3\. Sing/);
    assert.equal(user.disk('planned.txt'), 'new\n');
    await user.chat('.todos', 'Sing').waitFor();
    await user.chat('.mode', 'auto-edit').waitFor();
    await user.chooseMode('ask');
  });

  scenario('two conversations each wait for an answer, and are listed, renamed, stopped and deleted', async () => {
    user.files({ 'first.txt': 'old\n', 'second.txt': 'old\n' });
    await user.script(edit('first.txt', 'old', 'one'), edit('second.txt', 'old', 'two'), say('Second done.'));
    await user.send('the first task');
    await user.chat('.request', 'first.txt').waitFor();
    await user.send('/new');
    await user.chat('.request .origin', 'the first task').waitFor();
    await user.send('the second task');
    await user.chat('.request.here', /second\.txt.*1 more request/s).waitFor();
    await user.find('.monaco-diff-editor .view-line', /^two$/).waitFor();

    await user.begin('patchpal.pickConversation');
    await user.row(/the first task.*waiting for you/).waitFor();
    await user.screenshot('conversations');
    await user.pressInRow('the first task', 'Rename');
    await user.enter('Rename', 'renamed task');
    await user.pick('renamed task');
    await user.chat('.request.here', 'first.txt').waitFor();
    await user.begin('patchpal.pickConversation');
    await user.pick('the second task');
    await user.answer('second.txt', 'Allow');
    await user.chat('.markdown', 'Second done').waitFor();
    await user.chat('.request .origin', 'renamed task').waitFor();
    await user.screenshot('another conversation');
    await user.chat('.origin button', 'Stop').click();
    await user.chat('.request').waitFor({ state: 'hidden' });
    assert.deepEqual([user.disk('first.txt'), user.disk('second.txt'), await user.chat('.user').allInnerTexts()], ['old\n', 'two\n', ['the second task']]);

    await user.begin('patchpal.pickConversation');
    await user.pressInRow('renamed task', 'Delete');
    await user.confirm('Delete');
    await user.row('the second task').waitFor();
    assert.equal(await user.row('renamed task').count(), 0);
  });

  scenario('messages wait in sight while a code block streams, and the reply is whole after a look elsewhere', async () => {
    await user.script({ say: '```text\nSTART ', stream: 40 }, say('Steered.'));
    const release = stage.holdNextReply();
    await user.send('a streaming reply');
    await user.chat('.code', 'START').waitFor();
    await user.send('steer it');
    for (const text of ['never mind', 'edit me']) await user.send(text, 'Alt+Enter');
    await user.chat('.waiting-message', /never mind.*Queued/s).getByRole('button', { name: 'Remove this message' }).click();
    await user.chat('.waiting-message', 'never mind').waitFor({ state: 'hidden' });
    await user.chat('.working', /Waiting for the model… \d+ s/).waitFor();
    await user.screenshot('pending');
    await user.chat('.waiting-message', 'edit me').getByRole('button', { name: 'Edit this message' }).click();
    await eventually(async () => assert.equal(await user.chat('textarea').inputValue(), 'edit me'));

    await user.command('patchpal.newConversation');
    await user.chat('.welcome').waitFor();
    await user.begin('patchpal.pickConversation');
    await user.pick(/a streaming reply.*running/);
    await user.chat('.waiting-message', 'steer it').waitFor();
    release();
    await user.chat('.markdown', 'Steered.').waitFor();
    await user.idle();
    assert.match(await user.chat('.code pre').innerText(), /^START (word ?){40}$/);
    assert.deepEqual(await user.chat('.transcript > *').evaluateAll((rows) => rows.map((row) => row.className)), ['user', 'markdown', 'user', 'markdown']);
    assert.equal((await user.requests()).length, 2);
  });

  scenario('a message that steers a turn keeps its selection and its @file past Stop', async () => {
    user.files({ 'selected.txt': 'the selected words\n', 'mentioned.txt': 'the mentioned words\n' });
    await user.script({ hang: true }, say('Seen both.'));
    await user.send('take your time');
    await eventually(async () => (await user.requests()).length === 1);
    await user.open('selected.txt', 0, 0, 0, 18);
    await user.chat('.composer .chip', 'selected.txt:1').waitFor();
    await user.send('compare with @mentioned.txt please');
    await user.chat('.waiting-message .chip', 'selected.txt:1').waitFor();
    await user.chat('.composer').getByRole('button', { name: 'Stop' }).click();
    await user.chat('.notice', 'Stopped').waitFor();
    await user.command('workbench.action.closeAllEditors');
    await user.send('go on');
    await user.chat('.markdown', 'Seen both').waitFor();
    const { body } = (await user.requests()).at(-1);
    for (const words of [/the selected words/, /the mentioned words/]) assert.match(body, words);
    await user.chat('.user:has(.chip)', 'compare with').waitFor();
  });

  scenario('a conversation that the first version stored shows its prompts, calls and answers', async () => {
    await user.turn();
    const projects = join(stage.temp, 'state/patchpal/projects');
    const stored = new URL('../../../../tests/testdata/format1/sessions', import.meta.url);
    fs.cpSync(stored, join(projects, fs.readdirSync(projects).find((name) => name.startsWith('project-')), 'sessions'), { recursive: true });
    await user.command('patchpal.openConversation', fs.readdirSync(stored)[0].replace('.jsonl', ''));
    await eventually(async () => assert.deepEqual(await user.chat('.user').allInnerTexts(), ['first', 'second']));
    assert.match(await user.chat('.transcript').innerText(), /^first\nedit_file f\s+Done\.\s+second.*run_shell touch made\s+Done\.$/s);
  });

  scenario('retries update one line, Retry sends nothing twice, and a command needs no model', async () => {
    await user.script({ fail: 503, body: 'busy' }, { fail: 503, body: 'busy' }, { fail: 400, body: 'out of order' }, say('Recovered.'));
    await user.send('only once');
    await user.chat('.notice.error', 'out of order').waitFor();
    assert.match((await user.chat('.notice.warning').allInnerTexts()).join('|'), /^[^|]*retry 2 of[^|]*$/);
    await user.screenshot('error');
    await user.chat('button', 'Retry').dblclick();
    await user.chat('.markdown', 'Recovered.').waitFor();
    assert.equal((await user.requests()).at(-1).body.split('only once').length, 2);
    await user.send('/mode nonsense');
    await user.chat('.notice.error', 'nonsense').waitFor();
    await user.send('/cost');
    await user.chat('.markdown', 'This conversation so far').waitFor();
    await user.send('/help');
    await user.chat('.markdown', '/rewind').waitFor();
    await user.screenshot('help');
    assert.deepEqual([await user.chat('button', 'Retry').count(), await user.chat('.user', 'only once').count(), (await user.requests()).length], [0, 1, 4]);
  });

  scenario('output opens at its end, and a background command shows as running until it is stopped', async () => {
    await user.turn(shell('seq 200; exit 3'), call('run_shell', { command: 'sleep 600', is_background: true }));
    await user.chat('.call.failed summary', 'seq 200').click();
    await eventually(() => user.chat('.call[open] .output').evaluate((node) => node.scrollTop > 0 && node.scrollHeight - node.scrollTop - node.clientHeight < 2));
    const state = user.chat('.call', 'sleep 600').locator('.state');
    assert.equal(await state.getAttribute('aria-label'), 'running');
    await user.chat('.job', 'sleep 600').getByRole('button').click();
    await user.chat('.job').waitFor({ state: 'hidden' });
    assert.equal(await state.getAttribute('aria-label'), 'done');
  });
};
