-- Runs at every start of Neovim, so it loads no module.
if vim.g.loaded_patchpal then
  return
end
vim.g.loaded_patchpal = true
if vim.fn.has('nvim-0.11') == 0 then
  return vim.notify('PatchPal needs Neovim 0.11 or later', vim.log.levels.WARN)
end

local api = vim.api

-- A plugin manager knows only the top of the repository.
local home = vim.fn.fnamemodify(debug.getinfo(1, 'S').source:sub(2), ':p:h:h')
if vim.fn.fnamemodify(home, ':h:t') == 'editors' then
  vim.opt.runtimepath:prepend(home)
end

api.nvim_create_user_command('PatchPal', function(call)
  require('patchpal.command').run(call)
end, {
  nargs = '*',
  range = true,
  bang = true,
  desc = 'Prompt the coding agent, or toggle its chat',
  complete = function(word, line, column)
    return require('patchpal.command').complete(word, line:sub(1, column))
  end,
})

for name in ('chat edit answer allow deny cancel retry undo redo rewind changes diff review next prev keep revert'):gmatch('%a+') do
  local plug, command = '<Plug>(patchpal-' .. name .. ')', name == 'chat' and 'PatchPal<CR>' or 'PatchPal ' .. name .. '<CR>'
  api.nvim_set_keymap('n', plug, '<Cmd>' .. command, { noremap = true })
  if name == 'chat' or name == 'edit' or name == 'review' then
    api.nvim_set_keymap('x', plug, ':' .. command, { noremap = true, silent = true })
  end
end

local group = api.nvim_create_augroup('patchpal', {})

-- Neovim does not tell which state of a file a buffer came from, and a save must know.
api.nvim_create_autocmd({ 'BufReadPost', 'BufNewFile', 'BufWritePost' }, {
  group = group,
  callback = function(event)
    local name = api.nvim_buf_get_name(event.buf)
    if event.event ~= 'BufWritePost' or vim.uv.fs_realpath(event.match) == vim.uv.fs_realpath(name) then
      vim.b[event.buf].patchpal_stat = vim.uv.fs_stat(name) or false
    end
  end,
})

local function adopt(event)
  if api.nvim_buf_get_name(event.buf) ~= '' then
    vim.schedule(function()
      require('patchpal.project').adopt(event.buf)
    end)
  end
end
api.nvim_create_autocmd({ 'BufReadPost', 'BufNewFile', 'BufFilePost', 'BufEnter' }, { group = group, callback = adopt })
if vim.v.vim_did_enter == 1 then
  adopt({ buf = api.nvim_get_current_buf() })
end
