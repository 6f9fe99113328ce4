-- The buffer in which the user writes to the chat.
local api = vim.api
local prompt = require('patchpal.prompt')
local ui = require('patchpal.ui')
local M = {}

M.HEIGHT = 3
local MAX_HEIGHT = 12

local function submit(project)
  local text = vim.trim(table.concat(vim.fn.getline(1, '$'), '\n'))
  if text == '' then
    return project.dialog and require('patchpal.dialog').enter(project)
  elseif project:start() then -- or the text stays, for another try
    api.nvim_buf_set_lines(0, 0, -1, true, {})
    project.unsent = text
    prompt.send(project, { prompt = text }, project.selection or prompt.focus(), function()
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

---Hands the user a prompt to edit, unless they have begun another.
---@param project patchpal.Project
---@param text string
function M.draft(project, text)
  if table.concat(vim.fn.getbufline(project.input, 1, '$')) ~= '' then
    return
  end
  local lines, win = ui.lines(text), ui.showing(project.input)
  vim.fn.setbufline(project.input, 1, lines)
  if win then
    fit(win)
    api.nvim_win_set_cursor(win, { #lines, #lines[#lines] })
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

local function suggest(project, buf)
  local asked = word()
  if not asked then
    vim.b.patchpal_word = nil
  elseif asked ~= vim.v.completed_item.word and vim.fn.complete_info({ 'selected' }).selected == -1 then
    project:command('complete', { text = asked }, function(found)
      if api.nvim_get_current_buf() == buf and vim.fn.mode() == 'i' and word() == asked and vim.b.patchpal_word ~= asked then
        vim.b.patchpal_word = asked
        vim.fn.complete(vim.fn.col('.') - #asked, vim.tbl_map(function(item)
          return { word = item.label, menu = item.detail and vim.fn.strcharpart(item.detail, 0, 50), equal = 1 }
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
