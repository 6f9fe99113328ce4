// A user of the stage, in the words that the scenarios are told in.

import assert from 'node:assert/strict';
import fs from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { eventually, patience, Stage, write } from './stage.mjs';

const pixel = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';

export const stage = new Stage();

export const say = (text) => ({ say: text });
export const call = (name, args) => ({ calls: [{ name, arguments: args }] });
export const edit = (path, from, to) => call('edit_file', { path, old_string: from, new_string: to });
export const shell = (command) => call('run_shell', { command });
export const deletion = (path) => call('apply_patch', { patch_content: `*** Begin Patch\n*** Delete File: ${path}\n*** End Patch\n` });

export const user = {
  host: (...args) => stage.host(...args),
  find: (selector, hasText) => stage.page.locator(selector, { hasText }),
  chat: (selector, hasText) => stage.page.frameLocator('iframe.webview').frameLocator('#active-frame').locator(selector, { hasText }),
  press: (key) => stage.page.keyboard.press(key),
  type: (text, delay) => stage.page.keyboard.type(text, { delay }),
  command: (...args) => stage.host(({ vscode }, ...rest) => vscode.commands.executeCommand(...rest), ...args),
  /** For a command that waits for the user. */
  begin: (name) => stage.host(({ vscode }, name) => void vscode.commands.executeCommand(name), name),

  files: (files) => write(stage.project, files),
  disk: (name) => fs.readFileSync(join(stage.project, name), 'utf8'),
  exists: (name) => fs.existsSync(join(stage.project, name)),
  text: (name) => stage.host(async ({ vscode, uri }, name) => (await vscode.workspace.openTextDocument(uri(name))).getText(), name),
  isDirty: (name) => stage.host(async ({ vscode, uri }, name) => (await vscode.workspace.openTextDocument(uri(name))).isDirty, name),
  tabs: () => stage.host(({ vscode }) => vscode.window.tabGroups.all.map(({ tabs }) => tabs.map(({ label }) => label))),
  /** Where the cursor is, as path:line. */
  cursor: () => stage.host(({ vscode }) => {
    const { document, selection } = vscode.window.activeTextEditor;
    return `${vscode.workspace.asRelativePath(document.uri)}:${selection.active.line + 1}`;
  }),
  shows: (name, text) => eventually(async () => assert.equal(await user.text(name), text)),

  /** Opens a file, with the cursor or a selection at line, character[, line, character]. */
  async open(name, ...at) {
    await stage.host(async ({ vscode, uri }, name, [line = 0, character = 0, endLine = line, end = character]) => {
      await vscode.window.showTextDocument(uri(name), { preview: false, selection: new vscode.Range(line, character, endLine, end) });
    }, name, at);
    await user.find('.editor-group-container.active .monaco-editor.focused').waitFor();
  },

  /** Changes a setting for this scenario. */
  set: (key, value) => stage.host(async ({ vscode, cleanup }, key, value) => {
    const settings = () => vscode.workspace.getConfiguration();
    const before = settings().inspect(key).globalValue;
    cleanup.push({ dispose: () => settings().update(key, before, true) });
    await settings().update(key, value ?? undefined, true);
  }, key, value),

  async script(...steps) {
    const response = await fetch(`${stage.model.url}/script`, { method: 'POST', body: JSON.stringify(steps) });
    assert.ok(response.ok, await response.text());
  },
  requests: async () => (await fetch(`${stage.model.url}/requests`)).json(),
  /** The last thing that the model was told. */
  told: async () => JSON.parse((await user.requests()).at(-1).body).messages.at(-1).content,

  /** Runs a turn in which edits need no approval. */
  turn: (...steps) => user.turnIn('auto-edit', ...steps),
  async turnIn(mode, ...steps) {
    await user.script(...steps, say('Done.'));
    const outcome = await user.command('patchpal.run', { prompt: 'go', mode, wait: true });
    assert.equal(outcome?.stop, 'done', outcome?.error);
  },
  async send(text, key = 'Enter') {
    await user.chat('textarea').fill(text);
    await user.chat('textarea').press(key);
  },
  async pasteImage() {
    await user.chat('textarea').evaluate((input, data) => {
      const clipboardData = new DataTransfer();
      clipboardData.items.add(new File([Uint8Array.from(atob(data), (c) => c.charCodeAt(0))], 'a.png', { type: 'image/png' }));
      input.dispatchEvent(new ClipboardEvent('paste', { clipboardData }));
    }, pixel);
    await user.chat('.picture img').waitFor();
  },
  /** Answers the request in the chat that holds some text. */
  answer: (text, choice) => user.chat('.request', text).getByRole('button', { name: choice, exact: true }).click(),
  confirm: (button) => user.find('.monaco-dialog-box').getByRole('button', { name: button, exact: true }).click(),
  chatHasFocus: () => eventually(() => user.chat('textarea').evaluate((input) => document.hasFocus() && document.activeElement === input)),
  async chooseMode(mode) {
    await user.chat('.mode').click();
    await user.pick(new RegExp(`^${mode}`));
    await user.chat('.mode', mode).waitFor();
    await user.chatHasFocus();
  },
  /** The rows of a list of files in the chat, sorted. */
  fileRows: async (list) => (await user.chat(`${list} button.file`).allInnerTexts()).map((row) => row.replace(/\s+/g, ' ').trim()).sort(),
  /** A file's row in the Changes view. */
  change: (name) => user.find('.pane .customview-tree .monaco-list-row').filter({ has: stage.page.getByText(name, { exact: true }) }),
  /** The texts that decorations add to the editors' lines, sorted. */
  annotations: () => user.find('.view-line [class*=ced-]').evaluateAll((nodes) =>
    nodes.map((node) => getComputedStyle(node, '::after').content).filter((text) => text !== 'none').map((text) => text.slice(1, -1)).sort()),
  idle: () => eventually(async () => !(await user.command('patchpal.status')).busy),
  toast: (text) => user.find('.notification-toast', text),
  clickToast: (text, button) => user.toast(text).getByRole('button', { name: button, exact: true }).click(),
  row: (text) => user.find('.quick-input-list .monaco-list-row:visible', text),
  pick: (text) => user.row(text).first().click(),
  async pressInRow(text, button) {
    await user.row(text).hover();
    await user.row(text).getByRole('button', { name: button }).click();
  },
  /** Picks from the light bulb's menu, which takes a click only after the mouse has moved. */
  async chooseAction(title) {
    const row = user.find('.action-widget .monaco-list-row', title);
    // VS Code drops a slow request for the menu when it looks for actions by itself, as after a new selection.
    await eventually(async () => {
      await user.begin('editor.action.quickFix');
      await row.hover({ force: true, timeout: 5000 });
    });
    await row.click();
  },
  async enter(prompt, text) {
    await user.find('.quick-input-title, .quick-input-message', prompt).first().waitFor();
    await user.find('.quick-input-box input').fill(text);
    await user.press('Enter');
  },
  /** Keeps a picture in the folder that SCREENSHOTS names, if any. */
  screenshot: (name, part = stage.page) => process.env.SCREENSHOTS && part.screenshot({ path: join(process.env.SCREENSHOTS, `${name.replace(/\W+/g, '-')}.png`) }),
};

async function tidy() {
  await stage.host(async ({ vscode, problems, cleanup }) => {
    const { executeCommand } = vscode.commands;
    await executeCommand('workbench.action.closeQuickOpen');
    for (const disposable of cleanup.splice(0).reverse()) await disposable.dispose();
    // The first waits for a server that is restarting.
    for (const name of ['stop', 'keepAll', 'revealChat']) await executeCommand(`patchpal.${name}`);
    // Not New Conversation: the chat would take the focus a moment later, from the scenario's editor.
    await executeCommand('patchpal.sessions', { open: 'new' });
    problems.clear();
    while (vscode.window.tabGroups.all.some(({ tabs }) => tabs.length > 0)) {
      await executeCommand(vscode.window.tabGroups.activeTabGroup.activeTab ? 'workbench.action.revertAndCloseActiveEditor' : 'workbench.action.closeGroup');
    }
    await executeCommand('notifications.clearAll');
  });
  await user.chat('.welcome').waitFor(); // the view has loaded, and dropped the last scenario's words
  await user.chat('textarea').evaluate((input) => (input.value = ''));
}

/** A test that starts with a new conversation and model, and no editor open. Files stay, so each has its own. */
export function scenario(name, story) {
  test(name, { timeout: 4 * patience }, async (t) => {
    await stage.newModel();
    await tidy();
    try {
      await story(t);
    } catch (error) {
      await user.screenshot(`failed ${name}`);
      throw error;
    }
  });
}
