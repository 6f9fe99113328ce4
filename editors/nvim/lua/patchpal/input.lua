-- The buffer in which the user writes to the chat.
local api = vim.api
local prompt = require('patchpal.prompt')
local ui = require('patchpal.ui')
local M = {}

M.HEIGHT = 3
local MAX_HEIGHT = 12

---@param queue? boolean to wait for the end of the turn, and not to steer it
local function submit(project, queue)
  local text = vim.trim(table.concat(vim.fn.getline(1, '$'), '\n'))
  if text == '' then
    return project.dialog and require('patchpal.question').enter(project)
  elseif project:start() then -- or the text stays, for another try
    api.nvim_buf_set_lines(0, 0, -1, true, {})
    project.unsent = text
    prompt.send(project, { prompt = text, queue = queue }, project.selection or prompt.focus(), function()
      project.unsent = nil
    end, function()
      M.give_back(project)
    end)
    project.selection = nil
    require('patchpal.chat').open(project)
    require('patchpal.chat').follow(project)
  end
end

local function fit(win)
  api.nvim_win_set_height(win, math.min(math.max(api.nvim_win_text_height(win, {}).all, M.HEIGHT), MAX_HEIGHT) + 1)
end

local function is_empty(project)
  return table.concat(vim.fn.getbufline(project.input, 1, '$')) == ''
end

---Puts text into the input, below what it holds.
---@param project patchpal.Project
---@param text string
function M.append(project, text)
  local lines, win = ui.lines(text), ui.showing(project.input)
  vim.fn.setbufline(project.input, is_empty(project) and 1 or api.nvim_buf_line_count(project.input) + 1, lines)
  if win then
    fit(win)
    api.nvim_win_set_cursor(win, { api.nvim_buf_line_count(project.input), #lines[#lines] })
  end
end

---Hands the user a prompt to edit, unless they have begun another.
---@param project patchpal.Project
---@param text string
function M.draft(project, text)
  if is_empty(project) and api.nvim_buf_is_loaded(project.input) then
    M.append(project, text)
  end
end

---Puts back a prompt that the server did not take.
---@param project patchpal.Project
function M.give_back(project)
  if project.unsent then
    M.draft(project, project.unsent)
  end
  project.unsent = nil
end

---@return string? # the @file, or the leading /skill, that ends at the cursor
local function word()
  local before = api.nvim_get_current_line():sub(1, vim.fn.col('.') - 1)
  return (' ' .. before):match('%s(@%S*)$') or vim.fn.line('.') == 1 and before:match('^/[%w_-]*$') or nil
end

---Shortens a path at its start, since the menu would cut off the file's name.
local function abbreviate(label)
  local excess = vim.fn.strchars(label) - math.max(vim.fn.winwidth(0) - 4, 20)
  return excess > 0 and '@…' .. vim.fn.strcharpart(label, excess + 2) or label
end

local function suggest(project, buf)
  local asked = word()
  if not asked then
    vim.b.patchpal_word = nil
  elseif asked ~= vim.v.completed_item.word and vim.fn.complete_info({ 'selected' }).selected == -1 then
    project:command('complete', { text = asked }, function(found)
      if api.nvim_get_current_buf() == buf and vim.fn.mode() == 'i' and word() == asked and vim.b.patchpal_word ~= asked then
        vim.b.patchpal_word = asked
        vim.fn.complete(vim.fn.col('.') - #asked, vim.tbl_map(function(item)
          return { word = item.label, abbr = abbreviate(item.label), menu = item.detail and vim.fn.strcharpart(item.detail, 0, 50), equal = 1 }
        end, found))
      end
    end)
  end
end

---@param project patchpal.Project
---@param keys table<string, function> for Normal mode
---@return integer buf
function M.new(project, keys)
  keys['<CR>'] = function()
    submit(project)
  end
  local buf = ui.scratch(project, 'patchpal-input', keys)
  vim.bo[buf].completeopt = 'menuone,noselect'
  vim.keymap.set({ 'n', 'i' }, '<Plug>(patchpal-send)', keys['<CR>'], { buffer = buf })
  local function queue()
    submit(project, true)
  end
  vim.keymap.set({ 'n', 'i' }, '<Plug>(patchpal-queue)', queue, { buffer = buf })
  vim.keymap.set({ 'n', 'i' }, '<M-CR>', queue, { buffer = buf })
  vim.keymap.set('i', '<Up>', function()
    local pending = is_empty(project) and project.state.pending
    if pending then
      vim.schedule(function()
        require('patchpal.conversation').edit_pending(project, pending[#pending])
      end)
    end
    return '<Up>'
  end, { buffer = buf, expr = true })
  vim.keymap.set('i', '<CR>', function()
    local selected = vim.fn.complete_info({ 'selected' }).selected >= 0
    return selected and '<C-y> ' or (vim.fn.pumvisible() == 1 and '<C-y>' or '') .. '<Plug>(patchpal-send)'
  end, { buffer = buf, expr = true })
  vim.keymap.set('i', '<Tab>', 'pumvisible() ? "\\<C-n>" : "\\<Tab>"', { buffer = buf, expr = true, replace_keycodes = false })
  vim.keymap.set('i', '<S-CR>', '<CR>', { buffer = buf })
  api.nvim_create_autocmd({ 'TextChanged', 'TextChangedI', 'TextChangedP' }, {
    buffer = buf,
    callback = function(event)
      fit(0)
      if event.event ~= 'TextChanged' then
        suggest(project, buf)
      end
    end,
  })
  return buf
end

return M
