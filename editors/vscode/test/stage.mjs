// What all scenarios share: the packaged extension in code-server, Chromium, and an address for the model.

import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import net from 'node:net';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { chromium } from 'playwright-core';

export const run = promisify(execFile);
export const patience = Number(process.env.PATIENCE ?? 45) * 1000;
const root = fileURLToPath(new URL('..', import.meta.url));

const onPath = (...names) => names.flatMap((name) => process.env.PATH.split(delimiter).map((folder) => join(folder, name))).find(fs.existsSync);
const programs = { 'code-server': onPath('code-server'), chromium: onPath('chromium', 'chromium-browser'), go: onPath('go') };
export const missing = Object.keys(programs).filter((name) => !programs[name]);

/** Retries until check returns something truthy, or does not throw and returns nothing. */
export async function eventually(check) {
  for (const deadline = Date.now() + patience; ; await setTimeout(25)) {
    try {
      const value = await check();
      if (value || value === undefined) return value;
      throw new Error(`never came true: ${check}`);
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

export function write(folder, files) {
  for (const [name, content] of Object.entries(files)) {
    fs.mkdirSync(dirname(join(folder, name)), { recursive: true });
    fs.writeFileSync(join(folder, name), content);
  }
}

/** conda's wrapper splits arguments and takes whichever Node comes first, so its own is called. */
function codeServer() {
  const prefix = join(dirname(fs.realpathSync(programs['code-server'])), '..');
  const entry = join(prefix, 'share/code-server/out/node/entry.js');
  return fs.existsSync(entry) ? [join(prefix, 'bin/node'), entry] : [programs['code-server']];
}

const userSettings = {
  'files.autoSave': 'off', // or code-server would hide every fault of unsaved text
  'telemetry.telemetryLevel': 'off',
  'update.mode': 'none',
  'extensions.autoCheckUpdates': false,
  'extensions.ignoreRecommendations': true,
  'workbench.enableExperiments': false,
  'workbench.startupEditor': 'none',
  'workbench.secondarySideBar.defaultVisibility': 'hidden',
  'workbench.reduceMotion': 'on',
  'security.workspace.trust.enabled': false,
  'security.workspace.trust.startupPrompt': 'never',
  'chat.disableAIFeatures': true,
  'json.schemaDownload.enable': false,
  'npm.fetchOnlinePackageInfo': false,
  'typescript.disableAutomaticTypeAcquisition': true,
  'git.enabled': false,
  'remote.autoForwardPorts': false,
  'editor.quickSuggestions': { other: 'off' },
  // Most of the suite's time goes into the browser, so what no scenario uses is off.
  'breadcrumbs.enabled': false,
  'editor.colorDecorators': false,
  'editor.cursorBlinking': 'solid',
  'editor.folding': false,
  'editor.inlineSuggest.enabled': false,
  'editor.links': false,
  'editor.minimap.enabled': false,
  'editor.occurrencesHighlight': 'off',
  'editor.stickyScroll.enabled': false,
  'window.commandCenter': false,
  'workbench.editor.languageDetection': false,
  'workbench.layoutControl.enabled': false,
  'workbench.localHistory.enabled': false,
  'workbench.tips.enabled': false,
};

export class Stage {
  temp = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'patchpal-')));
  project = join(this.temp, 'project');
  /** The headers of each request that the model got. */
  headers = [];
  /** What the page asked for beyond code-server. */
  strayRequests = [];
  /** The models that the service lists, if it has a list. */
  listed;
  #held;
  #calls = new Map();
  #count = 0;

  async start() {
    const at = (name) => join(this.temp, name);
    await Promise.all([
      run(process.execPath, ['scripts/package.mjs', this.temp], { cwd: root }),
      run('go', ['build', '-o', at('model'), './tests/model'], { cwd: join(root, '../..') }),
      run(join(root, 'node_modules/.bin/vsce'), ['package', '--no-dependencies', '--allow-missing-repository', '--skip-license', '-o', at('driver.vsix')], { cwd: join(root, 'test/driver') }),
    ]);
    await this.#listenForModel();
    this.drivers = net.createServer((socket) => this.#adopt(socket)).listen(at('driver'));
    fs.mkdirSync(this.project);
    write(this.temp, {
      'data/User/settings.json': JSON.stringify(userSettings),
      'data/Machine/settings.json': JSON.stringify({ 'remote.autoForwardPorts': false, 'patchpal.model': 'scripted', 'patchpal.baseURL': this.modelURL }),
    });

    // Nothing of the user's is inherited, and every model's address is ours.
    const env = {
      PATH: process.env.PATH, HOME: at('home'), EXTENSIONS_GALLERY: '{}', DRIVER_SOCKET: at('driver'),
      XDG_CONFIG_HOME: at('config'), XDG_STATE_HOME: at('state'), XDG_CACHE_HOME: at('cache'), XDG_DATA_HOME: at('share'),
      GOCACHE: (await run('go', ['env', 'GOCACHE'])).stdout.trim(), GOTOOLCHAIN: 'local', GOPROXY: 'off',
      OLLAMA_HOST: this.modelURL, ANTHROPIC_BASE_URL: this.modelURL,
    };
    write(env.HOME, { '.profile': `export PATH='${env.PATH}'\n` }); // VS Code asks a login shell, which may reset it
    const [program, ...args] = [...codeServer(), '--user-data-dir', at('data'), '--extensions-dir', at('extensions')];
    const packages = fs.readdirSync(this.temp).filter((name) => name.endsWith('.vsix'));
    await run(program, [...args, ...packages.flatMap((name) => ['--install-extension', at(name)])], { env });
    const flags = '--bind-addr 127.0.0.1:0 --auth none --disable-telemetry --disable-update-check --disable-proxy --ignore-last-opened';
    this.server = spawn(program, [...args, ...flags.split(' ')], { env, detached: true, stdio: ['ignore', 'pipe', 'ignore'] });
    process.once('exit', () => this.#killServer());
    process.once('SIGINT', () => process.exit(130)).once('SIGTERM', () => process.exit(143));
    let output = '';
    this.server.stdout.on('data', (data) => (output += data));

    this.browser = await chromium.launch({
      executablePath: programs.chromium,
      args: ['--disable-background-networking', '--disable-gpu', '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'],
    });
    this.page = await this.browser.newPage({ viewport: { width: 1440, height: 860 }, locale: 'en-US' });
    this.page.setDefaultTimeout(patience);
    this.page.on('request', (request) => request.url().includes('.invalid') && this.strayRequests.push(request.url()));
    this.page.on('dialog', (dialog) => dialog.accept());
    this.url = await eventually(() => /listening on (http:\S+)/.exec(output)?.[1] ?? false);
    await this.openWindow(`folder=${this.project}`);
  }

  openWindow(query) {
    return this.withNewHost(() => this.page.goto(`${this.url}?${query}`));
  }

  /** Does something that starts the extensions afresh, and waits for them. */
  async withNewHost(act) {
    const connected = once(this.drivers, 'connection', { signal: AbortSignal.timeout(3 * patience) });
    await act();
    await connected;
    await eventually(() => this.host(async ({ vscode }) => (await vscode.commands.getCommands()).includes('patchpal.run')));
  }

  /** Calls a function in the extension host. It gets the driver's kit, then args. */
  host(source, ...args) {
    const id = ++this.#count;
    this.driver.write(`${JSON.stringify({ id, source: `(${source})`, args })}\n`);
    return new Promise((resolve, reject) => {
      this.#calls.set(id, ({ value, error }) => (error ? reject(new Error(error)) : resolve(value)));
      AbortSignal.timeout(2 * patience).onabort = () => reject(new Error(`no answer from the extension host to ${source} with ${JSON.stringify(args)}`));
    });
  }

  #adopt(socket) {
    this.driver?.destroy();
    this.driver = socket;
    createInterface({ input: socket }).on('error', () => {}).on('line', (line) => {
      const reply = JSON.parse(line);
      this.#calls.get(reply.id)(reply);
    });
  }

  /** Each scenario has a scripted model of its own, behind one address. */
  async #listenForModel() {
    this.front = http.createServer((request, response) => {
      if (this.listed && request.url.endsWith('/models')) return response.end(JSON.stringify({ data: this.listed.map((id) => ({ id })) }));
      if (request.method !== 'POST') return response.writeHead(404).end();
      this.headers.push(request.headers);
      const onward = http.request(new URL(request.url, this.model.url), { method: 'POST', headers: request.headers }, async (reply) => {
        reply.on('error', () => response.destroy());
        response.writeHead(reply.statusCode, reply.headers);
        const held = this.#held;
        this.#held = undefined;
        if (!held) return void reply.pipe(response);
        const whole = Buffer.concat(await reply.toArray());
        response.write(whole.subarray(0, whole.length >> 1));
        await held;
        response.end(whole.subarray(whole.length >> 1));
      });
      request.pipe(onward).on('error', () => response.destroy());
      response.on('close', () => onward.destroy());
    }).listen(0, '127.0.0.1');
    await once(this.front, 'listening');
    this.modelURL = `http://127.0.0.1:${this.front.address().port}/v1`;
  }

  /** Stops the model's next reply halfway, until the result is called. */
  holdNextReply() {
    let release;
    this.#held = new Promise((resolve) => (release = resolve));
    return release;
  }

  async newModel() {
    this.model?.child.kill();
    const child = spawn(join(this.temp, 'model'), { stdio: ['ignore', 'pipe', 'inherit'] });
    const [url] = await once(createInterface({ input: child.stdout }), 'line');
    [this.model, this.headers, this.listed] = [{ child, url }, [], undefined];
  }

  /** Extension hosts outlive their page, so the whole group goes. */
  #killServer() {
    if (this.server && !this.killed) process.kill(-this.server.pid, 'SIGKILL');
    this.killed = true;
  }

  async stop() {
    await this.browser?.close();
    this.#killServer();
    this.model?.child.kill();
    this.driver?.destroy();
    this.drivers?.close();
    this.front?.close().closeAllConnections();
    fs.rmSync(this.temp, { recursive: true, force: true, maxRetries: 5 });
  }
}
