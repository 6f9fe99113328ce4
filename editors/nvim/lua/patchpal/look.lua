-- Takes a closer look at what is under the cursor in the transcript.
local api = vim.api
local ui = require('patchpal.ui')
local M = {}

---Goes to the path:line under the cursor, or else the first one on its line.
---@param project patchpal.Project
function M.at_place(project)
  local line, cursor, target = api.nvim_get_current_line(), vim.fn.col('.'), nil
  for from, path, row, column in line:gmatch('()([^%s`\'"()%[%]<>*:,]+):?(%d*):?(%d*)') do
    path = path:gsub('%.$', '')
    local full = vim.fn.isabsolutepath(path) == 1 and path or vim.fs.joinpath(project.root, path)
    -- Windows would sign in to the host of a path that begins with two slashes.
    if not full:find('^[/\\][/\\]') and vim.fn.filereadable(full) == 1 and (not target or from <= cursor) then
      target = { vim.fn.bufadd(vim.fs.normalize(full, { expand_env = false })), tonumber(row) or 0, tonumber(column) }
    end
  end
  if target then
    ui.visit(unpack(target))
  end
end

---Shows all of a call's output, or a thought.
---@param project patchpal.Project
---@param call patchpal.Call
function M.at_call(project, call)
  local back = api.nvim_get_current_win()
  local function close()
    api.nvim_set_current_win(back)
  end
  local function go()
    M.at_place(project)
  end
  local buf = ui.scratch(project, 'patchpal-output', { q = close, ['<Esc>'] = close, ['<CR>'] = go, gf = go }, ui.lines(call.text))
  vim.bo[buf].syntax = call.text:find('\n@@ ') and 'diff' or ''
  local width, room = math.min(vim.o.columns - 6, 110), math.max(vim.o.lines - 8, 1)
  local place = { relative = 'editor', row = 2, col = (vim.o.columns - width - 2) / 2, width = width, height = 1, border = 'rounded' }
  local win = ui.window(buf, vim.tbl_extend('error', place, { title = ' ' .. call.title .. ' ', footer = ' q closes ', footer_pos = 'right' }))
  if win then
    api.nvim_win_set_height(win, math.min(api.nvim_win_text_height(win, {}).all, room))
    api.nvim_set_current_win(win)
    local leave = vim.schedule_wrap(function()
      pcall(api.nvim_win_close, win, true)
    end)
    api.nvim_create_autocmd('WinLeave', { buffer = buf, once = true, callback = leave })
  end
end

return M
