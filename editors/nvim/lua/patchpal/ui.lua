-- What the plugin's windows share. Nothing here may take a key from the user.
local api = vim.api
local M = {}

local function highlight()
  for name, link in pairs({
    User = 'Title',
    Muted = 'Comment',
    Done = 'DiagnosticOk',
    Failed = 'DiagnosticError',
    Waiting = 'DiagnosticWarn',
    Command = 'String',
    Added = 'DiffAdd',
    Removed = 'DiffDelete',
    Sign = 'Changed',
    Plus = 'Added',
    Minus = 'Removed',
    File = 'Directory',
    Link = 'Underlined',
  }) do
    api.nvim_set_hl(0, 'PatchPal' .. name, { link = link, default = true })
  end
  api.nvim_set_hl(0, 'PatchPalCode', { default = true })
end
highlight()
M.group = api.nvim_create_augroup('patchpal.loaded', {})
api.nvim_create_autocmd('ColorScheme', { group = M.group, callback = highlight })

---@param text string
---@return string[]
function M.lines(text)
  return vim.split(text:gsub('\r\n', '\n'):gsub('\n+$', ''), '\n', { plain = true })
end

---@param text string
function M.capitalise(text)
  return (text:gsub('^%l', string.upper))
end

---@param count integer
---@param noun string
function M.plural(count, noun)
  return ('%d %s%s'):format(count, noun, count == 1 and '' or 's')
end

---Puts text on one line of at most so many characters.
---@param text string
---@param limit integer
function M.abridge(text, limit)
  text = vim.trim((text:sub(1, 8 * limit):gsub('[%s%c]+', ' ')))
  return vim.fn.strchars(text) > limit and vim.fn.strcharpart(text, 0, limit - 1) .. '…' or text
end

---@alias patchpal.Chunk [string, string?] text, and its highlight group

---Replaces a row of a buffer with coloured text. The buffer must be modifiable.
---@param buf integer
---@param namespace integer
---@param row integer from 0
---@param chunks patchpal.Chunk[]
function M.write(buf, namespace, row, chunks)
  local texts = vim.tbl_map(function(chunk)
    return (chunk[1]:gsub('%c', ' '))
  end, chunks)
  api.nvim_buf_clear_namespace(buf, namespace, row, row + 1)
  api.nvim_buf_set_text(buf, row, 0, row, -1, { table.concat(texts) })
  local column = 0
  for i, text in ipairs(texts) do
    api.nvim_buf_set_extmark(buf, namespace, row, column, { end_col = column + #text, hl_group = chunks[i][2] })
    column = column + #text
  end
end

---Lets the user pick one item, with their own |vim.ui.select()|.
---@generic T
---@param title string
---@param items T[]
---@param format fun(item: T): string
---@param on_choice fun(item: T)
function M.pick(title, items, format, on_choice)
  vim.ui.select(items, { prompt = title, format_item = format }, function(item)
    return item and on_choice(item)
  end)
end

---Reports whether a notice would be shown whole.
---@param text string
function M.fits(text)
  return not text:find('\n') and vim.fn.strdisplaywidth('PatchPal: ' .. text) < vim.v.echospace
end

---Shows one line. More, or two without a redraw, would bring a hit-enter prompt, which eats a key.
---@param text string
---@param failed? boolean
function M.notice(text, failed)
  if vim.fn.mode() == 'c' then
    local later = vim.schedule_wrap(function()
      M.notice(text, failed)
    end)
    return api.nvim_create_autocmd('CmdlineLeave', { group = M.group, once = true, callback = later })
  end
  text = vim.fn.strcharpart(text:gsub('%s+', ' '), 0, vim.o.columns)
  while not M.fits(text) and vim.fn.strchars(text) > 1 do
    text = vim.fn.strcharpart(text, 0, vim.fn.strchars(text) - 2) .. '…'
  end
  vim.cmd.redraw()
  vim.notify('PatchPal: ' .. text, failed and vim.log.levels.WARN or vim.log.levels.INFO, { title = 'PatchPal' })
end

---Shows a longer text beside the cursor, until the user goes on.
---@param text string
---@return boolean shown
function M.popup(text)
  local options = { border = 'rounded', title = ' PatchPal ', focusable = false, max_width = 76 }
  options.close_events = { 'CursorMoved', 'CursorMovedI', 'InsertEnter', 'CmdlineEnter' }
  return (pcall(vim.lsp.util.open_floating_preview, M.lines(text), '', options))
end

-- Neovim runs callbacks under |textlock| too, as while a map waits for a key, and no event marks its end.
local LOCK_POLL, postponed = 20, {}

local function catch_up()
  while postponed[1] and not select(2, pcall(api.nvim_buf_set_lines, -1, 0, 0, true, {})):find('E565') do
    local ran, failure = xpcall(table.remove(postponed, 1), debug.traceback)
    if not ran then
      api.nvim_echo({ { failure } }, true, { err = true })
    end
  end
  return postponed[1] and vim.defer_fn(catch_up, LOCK_POLL)
end

local function postpone(action)
  table.insert(postponed, action)
  return not postponed[2] and catch_up()
end

---Runs an action once text and windows may change, and after those that wait already.
---In a coroutine, as Neovim gives each request of a server, it waits and returns the result.
---@param action function
function M.unlocked(action)
  local request, main = coroutine.running()
  if not request or main then
    return postpone(action)
  end
  local free = false
  postpone(function()
    free = true
    return coroutine.status(request) == 'suspended' and assert(coroutine.resume(request))
  end)
  if not free then
    coroutine.yield()
  end
  return action()
end

---@param project patchpal.Project
---@param filetype string
---@param keys table<string, function> for Normal mode
---@param lines? string[] makes it a read-only buffer that goes with its window
---@return integer buf
function M.scratch(project, filetype, keys, lines)
  local buf = api.nvim_create_buf(false, true)
  vim.b[buf].patchpal_root = project.root
  for key, action in pairs(keys) do
    vim.keymap.set('n', key, action, { buffer = buf, nowait = true })
  end
  if lines then
    api.nvim_buf_set_lines(buf, 0, -1, false, lines)
    vim.bo[buf].modifiable, vim.bo[buf].bufhidden = false, 'wipe'
  end
  vim.bo[buf].filetype = filetype
  return buf
end

---Opens a window without entering it.
---@param buf integer
---@param config vim.api.keyset.win_config
---@return integer? win nil where there can be none, as in the command-line window
function M.window(buf, config)
  local opened, win = pcall(api.nvim_open_win, buf, false, vim.tbl_extend('keep', config, { style = 'minimal' }))
  if not opened then
    return nil
  end
  local options = { wrap = true, linebreak = true, smoothscroll = true, scrolloff = 0, conceallevel = 0, foldenable = false }
  for name, value in pairs(vim.tbl_extend('error', options, { winfixbuf = true, winfixwidth = true, diff = false })) do
    vim.wo[win][0][name] = value
  end
  return win
end

---@param buf? integer
---@return integer? win the one that shows it in this tab page
function M.showing(buf)
  local win = buf and api.nvim_buf_is_loaded(buf) and vim.fn.bufwinid(buf) or -1
  return win ~= -1 and win or nil
end

---@param win integer
function M.is_ours(win)
  return vim.startswith(vim.bo[api.nvim_win_get_buf(win)].filetype, 'patchpal')
end

---@return integer? win where the user last worked on a file
function M.code_window()
  local recent = { api.nvim_get_current_win(), M.left or -1 }
  return vim.iter(vim.list_extend(recent, api.nvim_tabpage_list_wins(0))):find(function(win)
    return vim.fn.win_id2win(win) > 0 and vim.bo[api.nvim_win_get_buf(win)].buftype == ''
  end)
end
api.nvim_create_autocmd('WinLeave', {
  group = M.group,
  callback = function()
    M.left = vim.bo.buftype == '' and api.nvim_get_current_win() or M.left
  end,
})

---@return integer win for when ours are the only ones
function M.new_code_window()
  return api.nvim_open_win(api.nvim_create_buf(true, false), false, { split = 'left', win = -1 })
end

---Shows a place in the user's code window.
---@param buf integer
---@param line integer from 1
---@param column? integer from 1
function M.visit(buf, line, column)
  api.nvim_set_current_win(M.code_window() or M.new_code_window())
  vim.cmd("normal! m'")
  vim.bo[buf].buflisted = true
  vim.cmd('hide buffer ' .. buf)
  vim.fn.cursor(line, column or 1)
  vim.cmd('normal! zv')
end

return M
