-- What the keys do in the transcript.
local api = vim.api
local look = require('patchpal.look')
local ui = require('patchpal.ui')
local M = {}

---Shows a file's pending changes or, once they are reviewed, the file.
---@param project patchpal.Project
---@param file patchpal.File
local function open_file(project, file)
  for _, pending in ipairs(project.changes) do
    if pending.name == file.name then
      return require('patchpal.changes').open(project, pending.uri)
    end
  end
  local buf = project:buffer(file.uri)
  if buf and (api.nvim_buf_is_loaded(buf) or vim.uv.fs_stat(api.nvim_buf_get_name(buf))) then
    return ui.visit(buf, 0)
  end
  ui.notice(file.name .. ' is no longer there')
end

---@param project patchpal.Project
local function open(project)
  local row = project.transcript.rows[vim.fn.line('.') - 1] or {}
  if row.call then
    look.at_call(project, row.call)
  elseif row.folded then
    look.at_text(project, row.folded)
  elseif row.file then
    open_file(project, row.file)
  elseif row.retry then
    require('patchpal.conversation').retry(project)
  else
    look.at_place(project)
  end
end

---@param project patchpal.Project
local function rewind(project)
  for row = vim.fn.line('.') - 1, 0, -1 do
    local prompt = (project.transcript.rows[row] or {}).prompt
    if prompt then
      return require('patchpal.undo').rewind_to(project, prompt)
    end
  end
end

---@param use fun(lines: string[]): string what it has done
local function with_code(use)
  return function(project)
    local lines = project.transcript.markdown:code_at(vim.fn.line('.') - 1)
    ui.notice(lines and use(lines) or 'There is no code block at the cursor or above it')
  end
end

local copy = with_code(function(lines)
  vim.fn.setreg(vim.v.register, lines, 'l')
  return 'Copied ' .. ui.plural(#lines, 'line')
end)

local insert = with_code(function(lines)
  local win = ui.code_window() or ui.new_code_window()
  if not vim.bo[api.nvim_win_get_buf(win)].modifiable then
    return 'That buffer cannot be changed'
  end
  api.nvim_set_current_win(win)
  api.nvim_put(lines, 'l', true, false)
  return 'Inserted ' .. ui.plural(#lines, 'line')
end)

---@param project patchpal.Project
---@return table<string, function> keys for Normal mode
function M.of(project)
  local enter = require('patchpal.chat').enter
  return vim.tbl_map(function(action)
    return function()
      action(project)
    end
  end, { ['<CR>'] = open, za = open, gf = look.at_place, gy = copy, gp = insert, r = rewind, i = enter, a = enter })
end

return M
