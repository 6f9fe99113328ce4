import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { call, edit, scenario, stage, user } from '../user.mjs';

const shop = {
  'shop/tsconfig.json': '{"compilerOptions": {"noEmit": true, "lib": ["es5"], "types": []}}',
  'shop/cart.ts': 'export class Cart {\n  /** Adds up. */\n  total() { return 1; }\n}\nexport class Order {\n  total() { return 2; }\n}\n',
  'shop/show.ts': "import { Cart } from './cart';\n\nexport const show = (c: Cart) => c.total();\n",
  'shop/pay.ts': "\ufeffimport { Cart, Order } from './cart';\r\n\r\nexport function pay(c: Cart, o: Order) { return 'é😀'.length + c.total() + o.total(); }",
};
const typed = 'new Cart().total();\n';
const renamed = (text) => text.replace(/(c|Cart\(\))\.total/g, '$1.sum');
const rename = call('rename_symbol', { path: 'shop/cart.ts', symbol: 'Cart.total', new_name: 'sum' });
const tabs = () => user.host(({ vscode }) => vscode.window.tabGroups.all.flatMap((group) => group.tabs.map(({ label }) => label)));

export default () => {
  scenario("TypeScript's server renames a method from a cold start, and says what an edit broke", async () => {
    user.files(shop);
    await user.open('shop/show.ts');
    await user.host(({ vscode }, typed) => vscode.window.activeTextEditor.edit((text) => text.insert(new vscode.Position(3, 0), typed)), typed);
    await user.turn(rename);
    assert.match(await user.told(), /By meaning[^]*2 places where the name means another symbol/);
    await user.shows('shop/show.ts', renamed(shop['shop/show.ts'] + typed));
    assert.equal(user.disk('shop/pay.ts'), renamed(shop['shop/pay.ts']));
    assert.deepEqual(await tabs(), ['show.ts']);

    await user.command('patchpal.undo');
    await user.shows('shop/show.ts', shop['shop/show.ts'] + typed);
    for (const [name, text] of Object.entries(shop)) assert.equal(user.disk(name), text);

    await user.turn(rename);
    await user.command('workbench.action.files.save');
    const build = spawnSync(process.execPath, [createRequire(import.meta.url).resolve('typescript/bin/tsc'), '-p', join(stage.project, 'shop')], { encoding: 'utf8' });
    assert.equal(build.status, 0, build.stdout);

    await user.turn(call('structural_analysis', { mode: 'callers', symbol: 'Cart.sum' }));
    assert.match(await user.told(), /pay\.ts:3: \[pay\][^]*By meaning/);
    await user.turn(call('structural_analysis', { mode: 'type', symbol: 'sum', path: 'shop/pay.ts', line: 3 }));
    assert.match(await user.told(), /Cart\.sum\(\): number[^]*Adds up/);
    await user.turn(edit('shop/cart.ts', 'sum()', 'sum(tax: number)'));
    assert.match(await user.told(), /New diagnostics:\nshop\/pay\.ts:3: error: Expected 1 arguments/);
    assert.deepEqual(await tabs(), ['show.ts']);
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
