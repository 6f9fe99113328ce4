// One long conversation with a little of everything. With SCREENSHOTS set, it is pictured in each theme and width.

import assert from 'node:assert/strict';
import { eventually } from '../stage.mjs';
import { call, edit, say, scenario, shell, stage, user } from '../user.mjs';

const cart = `import { rateFor } from './rates.js';

/** Returns what the customer pays, in cents. */
export function total(cart, country) {
  let sum = 0;
  for (const item of cart.items) {
    sum += item.price * item.count;
  }
  const tax = sum * rateFor(country);
  return sum + tax - cart.discount;
}

export function isEmpty(cart) {
  return cart.items.length === 0;
}
`;
const check = `import { total } from './cart.js';
const paid = total({ items: [{ price: 1000, count: 2 }], discount: 500 }, 'DE');
console.log('expected 1785, got', paid);
process.exit(paid === 1785 ? 0 : 1);
`;
const [wrong, right] = ['  const tax = sum * rateFor(country);\n  return sum + tax - cart.discount;', '  const net = Math.max(sum - cart.discount, 0);\n  return Math.round(net * (1 + rateFor(country)));'];
const report = `Tax was charged on the price **before** the discount, at shop/cart.js:9. Now the order is:

\`\`\`js
const net = Math.max(sum - discount, 0); // never below zero
return Math.round(net * (1 + rateFor('DE')));
\`\`\`

| Cart | Before | Now |
|---|---|---|
| €20.00 less €5.00 | €18.80 | €17.85 |

- [x] Take the discount off first
- [ ] Show the tax in app/[id]/page.tsx:1

The staging shop at example.com:443 needs a new build.`;

const themes = { dark: 'Default Dark Modern', light: 'Default Light Modern', 'high-contrast': 'Default High Contrast' };

async function useTheme(name) {
  await user.set('workbench.colorTheme', themes[name]);
  await user.chat(`body.vscode-${name}`).waitFor();
}

async function resizeChat(width) {
  const { x, y, width: now } = await user.find('.part.sidebar').boundingBox();
  await stage.page.mouse.move(x + now, y + 10);
  await stage.page.mouse.down();
  await stage.page.mouse.move(x + width, y + 10, { steps: 2 });
  await stage.page.mouse.up();
}

async function pictureEachLook() {
  const size = stage.page.viewportSize();
  await stage.page.setViewportSize({ width: size.width, height: 2100 });
  for (const theme of Object.keys(themes).reverse()) {
    await useTheme(theme);
    for (const width of [620, 250]) {
      await resizeChat(width);
      await user.screenshot(`look ${theme} ${width}`, user.find('.part.sidebar'));
    }
  }
  await stage.page.setViewportSize(size);
  await resizeChat(300);
}

export default () => {
  scenario('a long conversation has colour, lists its files, links only files, and folds', async () => {
    user.files({
      'shop/package.json': '{"type": "module"}\n', 'shop/cart.js': cart, 'shop/check.js': check, 'shop/legacy.js': 'export const vat = 0.16;\n',
      'shop/rates.js': 'export const rateFor = (country) => ({ DE: 0.19 })[country] ?? 0;\n', 'app/[id]/page.tsx': 'export {};\n',
    });
    const todos = ['Reproduce the wrong total', 'Fix the order', 'Handle an empty cart'].map((content, index) => ({ id: `${index + 1}`, content, status: index < 2 ? 'completed' : 'in_progress' }));
    await user.script(
      { reasoning: 'The tax is probably taken of the gross sum. I should reproduce it first.', say: 'I will reproduce it first.', ...call('read_file', { path: 'shop/cart.js' }) },
      shell('node shop/check.js'),
      edit('shop/cart.js', wrong, right),
      shell('node shop/check.js && mv shop/check.js shop/cart.test.js && rm shop/legacy.js'),
      call('write_file', { path: 'shop/README.md', content: '# Shop\n\nDiscounts come off before tax.\n' }),
      say(report),
      call('todo_write', { todos }),
      shell('npm publish'),
      { say: 'Understood. An empty cart can still have a discount, so I will return early.', ...edit('shop/cart.js', '  let sum = 0;', '  if (isEmpty(cart)) return 0;\n\n  let sum = 0;') },
    );
    await user.open('shop/cart.js', 8, 0, 10, 0);
    const log = Array.from({ length: 12 }, (_, index) => `order ${1041 + index}: charged 1880, expected 1785`).join('\n');
    const range = { start: { line: 8, character: 0 }, end: { line: 10, character: 0 } };
    const uri = await user.host(({ uri }) => uri('shop/cart.js').toString());
    await user.command('patchpal.run', { prompt: `Customers with a voucher pay too much:\n${log}`, uri, range, mode: 'auto-edit', wait: true });

    await user.chat('.changed', '4 files changed').waitFor();
    assert.deepEqual(await user.fileRows('.changed'),
      ['A README.md shop +3', 'D legacy.js shop −1', 'M cart.js shop +2 −2', 'R cart.test.js shop · from check.js']);
    await user.chat('.user .chip', 'cart.js:9-10').waitFor();
    await user.chat('.user .fold.closed').waitFor();
    await user.chat('.call .line.added .hljs-keyword', 'const').waitFor();
    await user.chat('.code:has(.hljs-comment) header', 'js').waitFor();
    assert.deepEqual(await user.chat('.task input').evaluateAll((boxes) => boxes.map(({ checked }) => checked)), [true, false]);
    assert.deepEqual(await user.chat('.markdown a').allInnerTexts(), ['shop/cart.js:9', 'app/[id]/page.tsx:1']);
    await user.chat('a', 'page.tsx').click();
    await user.find('.tab.active', 'page.tsx').waitFor();
    await user.chat('.code').getByRole('button', { name: 'Insert' }).click();
    await eventually(async () => assert.match(await user.text('app/[id]/page.tsx'), /^const net = .*\n.*\)\);export/));
    await user.command('workbench.action.revertAndCloseActiveEditor');
    await stage.page.context().grantPermissions(['clipboard-read', 'clipboard-write']);
    await user.chat('.code').getByRole('button', { name: 'Copy' }).click();
    await eventually(async () => assert.match(await user.host(({ vscode }) => vscode.env.clipboard.readText()), /^const net = .*\n.*\)\);$/));

    await user.open('shop/cart.js');
    await user.send('Good. Now handle an empty cart, and ship it.');
    await user.chat('.request pre', 'npm publish').waitFor();
    assert.equal((await user.chat('body').innerText()).split('npm publish').length - (await user.chat('.request .hint', 'npm publish').count()), 2);
    await user.screenshot('command');
    await user.chat('.request input').fill('Leave publishing to CI');
    await user.chat('.request input').press('Enter');
    await user.chat('.call.denied', 'Denied: Leave publishing to CI').waitFor();
    await user.chat('.request .line.added', 'isEmpty').waitFor();
    await user.find('.monaco-diff-editor').waitFor();
    await user.chat('.composer .chip', 'cart.js').waitFor(); // the user's file is still the active one
    if (process.env.SCREENSHOTS) await pictureEachLook();

    await useTheme('high-contrast');
    await user.chat('textarea').fill('@shop/');
    const outline = await user.chat('.suggestions [aria-selected=true]').evaluate((row) => getComputedStyle(row).outlineColor);
    assert.match(outline, /^rgb\(/); // not rgba, which would be transparent
    await user.screenshot('completion in high contrast');
  });
};
