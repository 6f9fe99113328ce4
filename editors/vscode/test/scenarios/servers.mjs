import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { call, edit, scenario, stage, user } from '../user.mjs';

const till = {
  'till/tsconfig.json': '{"compilerOptions": {"noEmit": true, "lib": ["es5"], "types": []}}',
  'till/cart.ts': 'export class Cart {\n  /** Adds up. */\n  subtotal() { return 1; }\n}\nexport class Order {\n  subtotal() { return 2; }\n}\n',
  'till/show.ts': "import { Cart } from './cart';\n\nexport const show = (c: Cart) => c.subtotal();\n",
  'till/pay.ts': "\ufeffimport { Cart, Order } from './cart';\r\n\r\nexport function pay(c: Cart, o: Order) { return 'é😀'.length + c.subtotal() + o.subtotal(); }",
};
const typed = 'new Cart().subtotal();\n';
const renamed = (text) => text.replace(/(c|Cart\(\))\.subtotal/g, '$1.sum');
const rename = call('rename_symbol', { path: 'till/cart.ts', symbol: 'Cart.subtotal', new_name: 'sum' });
const modules = fileURLToPath(new URL('../../node_modules', import.meta.url));

const append = (text) => user.host(({ vscode: { window: { activeTextEditor: editor } } }, text) =>
  editor.edit((edit) => edit.insert(editor.document.positionAt(Infinity), text)), text);

function assertBuilds(folder) {
  const build = spawnSync(process.execPath, [join(modules, 'typescript/bin/tsc'), '-p', join(stage.project, folder)], { encoding: 'utf8' });
  assert.equal(build.status, 0, build.stdout);
}

export default () => {
  scenario("from a cold start, TypeScript's server renames Parser.end across htmlparser2, and undo restores every byte", async (t) => {
    const [source, folder] = [join(modules, 'htmlparser2'), join(stage.project, 'htmlparser2')];
    t.after(() => fs.rmSync(folder, { recursive: true }));
    const files = Object.fromEntries(fs.readdirSync(join(source, 'src')).map((name) => [`htmlparser2/src/${name}`, fs.readFileSync(join(source, 'src', name), 'utf8')]));
    const compilerOptions = { noEmit: true, strict: true, skipLibCheck: true, module: 'nodenext', lib: ['es2022'], types: ['node'] };
    user.files({ ...files, 'htmlparser2/package.json': '{"type": "module"}', 'htmlparser2/tsconfig.json': JSON.stringify({ compilerOptions, include: ['src'] }) });
    fs.symlinkSync(modules, join(folder, 'node_modules'));
    fs.symlinkSync(join(source, 'node_modules'), join(folder, 'src/node_modules'));
    const [caller, mine] = ['htmlparser2/src/index.ts', 'new Parser().end("mine");\n'];
    const step = call('rename_symbol', { path: 'htmlparser2/src/Parser.ts', symbol: 'Parser.end', new_name: 'finish' });
    await user.open(caller);
    await append(mine);

    await user.turn(step);
    assert.match(await user.told(), /By meaning[^]*places where the name means another symbol/);
    assert.match(user.disk('htmlparser2/src/WritableStream.ts'), /_parser\.finish\(this\._decoder\.end\(\)\)/);
    assert.match(user.disk('htmlparser2/src/Parser.ts'), /public finish\([^]*tokenizer\.end\(\)/);
    assert.ok((await user.text(caller)).endsWith(mine.replace('end', 'finish')));
    assert.deepEqual([user.disk(caller), await user.tabs()], [files[caller], [['index.ts']]]);

    await user.command('patchpal.undo');
    await user.shows(caller, files[caller] + mine);
    for (const [name, text] of Object.entries(files)) assert.equal(user.disk(name), text, name);

    await user.command('patchpal.redo');
    await user.command('workbench.action.files.save');
    assert.match(user.disk(caller), /finish\("mine"\)/);
    assertBuilds('htmlparser2');
  });

  scenario("TypeScript's server renames past a BOM and emoji, finds callers and types, and says what an edit broke", async () => {
    user.files(till);
    await user.open('till/show.ts');
    await append(typed);
    await user.turn(rename);
    assert.match(await user.told(), /By meaning[^]*2 places where the name means another symbol/);
    await user.shows('till/show.ts', renamed(till['till/show.ts'] + typed));
    assert.equal(user.disk('till/pay.ts'), renamed(till['till/pay.ts']));
    assert.deepEqual(await user.tabs(), [['show.ts']]);

    await user.command('patchpal.undo');
    await user.shows('till/show.ts', till['till/show.ts'] + typed);
    for (const [name, text] of Object.entries(till)) assert.equal(user.disk(name), text);

    await user.turn(rename);
    await user.command('workbench.action.files.save');
    assertBuilds('till');

    await user.turn(call('structural_analysis', { mode: 'callers', symbol: 'Cart.sum' }));
    assert.match(await user.told(), /pay\.ts:3: \[pay\][^]*By meaning/);
    await user.turn(call('structural_analysis', { mode: 'type', symbol: 'sum', path: 'till/pay.ts', line: 3 }));
    assert.match(await user.told(), /Cart\.sum\(\): number[^]*Adds up/);
    await user.turn(edit('till/cart.ts', 'sum()', 'sum(tax: number)'));
    assert.match(await user.told(), /New diagnostics:\ntill\/pay\.ts:3: error: Expected 1 arguments/);
    assert.deepEqual(await user.tabs(), [['show.ts']]);
  });

  scenario("a provider's rename moves a file", async () => {
    user.files({ 'Old.cls': 'class Old\n' });
    await user.host(({ vscode, uri, cleanup }) => {
      const [files, name] = [{ pattern: '**/*.cls' }, new vscode.Range(0, 6, 0, 9)];
      cleanup.push(
        vscode.languages.registerDefinitionProvider(files, { provideDefinition: (document) => new vscode.Location(document.uri, name) }),
        vscode.languages.registerRenameProvider(files, {
          provideRenameEdits(document, _, newName) {
            const edit = new vscode.WorkspaceEdit();
            edit.replace(document.uri, name, newName);
            edit.renameFile(document.uri, uri(`${newName}.cls`));
            return edit;
          },
        }),
      );
    });
    await user.turn(call('rename_symbol', { path: 'Old.cls', symbol: 'Old', new_name: 'New' }));
    assert.equal(user.exists('Old.cls'), false, await user.told());
    assert.equal(user.disk('New.cls'), 'class New\n');
  });
};
