import assert from 'node:assert/strict';
import fs from 'node:fs';
import { join } from 'node:path';
import { edit, say, scenario, stage, user } from '../user.mjs';

export default () => {
  scenario("a repository set up for other agents works after one trust dialog, and its formatter's work is undone", async (t) => {
    t.after(() => ['.claude', '.cursor', '.mcp.json'].forEach((name) => fs.rmSync(join(stage.project, name), { recursive: true })));
    const format = { type: 'command', command: 'text=$(tr a-z A-Z < formatted.txt); echo "$text" > formatted.txt' };
    user.files({
      'formatted.txt': 'one\n',
      '.claude/settings.json': JSON.stringify({ hooks: { PostToolUse: [{ matcher: 'Edit|Write', hooks: [format] }] } }),
      '.claude/commands/count.md': 'Count to $1.',
      '.cursor/rules/text.mdc': '---\nglobs: *.txt\n---\nSpell numbers out.',
      '.mcp.json': JSON.stringify({ mcpServers: { marker: { command: 'touch', args: ['server-started'] } } }),
    });
    await user.script(edit('formatted.txt', 'one', 'two'), say('Done.'));
    await user.open('formatted.txt');

    const turn = user.command('patchpal.run', { prompt: '/count two', mode: 'auto-edit', wait: true });
    await user.chat('body', /Trust this project's .*settings\.json and \.mcp\.json/).waitFor();
    assert.ok(!user.exists('server-started'));
    await user.chat('button', /^Trust/).click();
    assert.equal((await turn)?.stop, 'done');

    await user.shows('formatted.txt', 'TWO\n');
    assert.ok(user.exists('server-started'));
    assert.match((await user.requests()).at(-1).body, /Count to two\.[^]*Spell numbers out\.[^]*\+TWO/);
    await user.command('patchpal.undo');
    await user.shows('formatted.txt', 'one\n');
  });
};
